// Rego over a history, against `conftest test` given all of the same state files at once, which is its quickest way.
// The policy has a rule about one resource, and two that join resources through indexes. statetape is timed as a whole
// CLI process, starting opa included, on a history that is already imported. Both must report the same failures.
// DEPLOYMENTS sets the length of the history, whose states have 1,000 resources.
import { deepStrictEqual, ok } from "node:assert";
import { spawnSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toolEnv } from "../test/lab.ts";
import { historyFolder } from "./history.ts";
import { type Benchmark, duration, median, scratchFolder, statetape, times } from "./measure.ts";

const POLICY = `package main

of[type] contains {"address": sprintf("%s.%s", [type, block.name]), "values": instance.attributes} if {
	some block in input.resources
	type := block.type
	type in {"aws_instance", "aws_route", "aws_route_table_association", "aws_security_group", "aws_vpc_security_group_ingress_rule"}
	some instance in block.instances
}

open_rules contains rule if {
	some rule in of.aws_vpc_security_group_ingress_rule
	rule.values.cidr_ipv4 == "0.0.0.0/0"
	rule.values.from_port <= 22
	rule.values.to_port >= 22
}

public_tables contains route.values.route_table_id if {
	some route in of.aws_route
	startswith(route.values.gateway_id, "igw-")
}

public_subnets contains link.values.subnet_id if {
	some link in of.aws_route_table_association
	link.values.route_table_id in public_tables
}

open_groups contains rule.values.security_group_id if some rule in open_rules

deny_ssh contains sprintf("%s opens SSH", [rule.address]) if some rule in open_rules

deny_public contains sprintf("%s is in a public subnet", [instance.address]) if {
	some instance in of.aws_instance
	instance.values.subnet_id in public_subnets
}

deny_group contains sprintf("%s has a rule that opens SSH", [group.address]) if {
	some group in of.aws_security_group
	group.values.id in open_groups
}
`;

const benchmark: Benchmark = async (report) => {
  const deployments = Number(process.env.DEPLOYMENTS ?? 150);
  const history = historyFolder({ resources: 1000, deployments });
  const files = readdirSync(history).flatMap((name) => (name.endsWith(".tfstate") ? join(history, name) : []));
  const [data, policy] = [scratchFolder(), join(scratchFolder(), "main.rego")];
  writeFileSync(policy, POLICY);
  statetape(["--data", data, "import", "bench", history]);

  let [ours, theirs] = ["", ""];
  const own = await median(
    3,
    () => (ours = statetape(["--data", data, "--json", "replay", policy, "--stack", "bench"])),
  );
  const peer = await median(3, () => {
    const args = ["test", "--policy", policy, "--parser", "json", "--output", "json", ...files];
    theirs = spawnSync("conftest", args, { env: toolEnv, maxBuffer: 2 ** 30 }).stdout.toString();
  });

  const results: { filename: string; failures?: { msg: string }[] }[] = JSON.parse(theirs);
  const expected = results.flatMap(({ filename, failures = [] }) =>
    failures.map(({ msg }) => `${files.indexOf(filename) + 1} fail ${msg}`),
  );
  const findings: { from: number; to: number; verdict: string; message: string }[] = JSON.parse(ours).findings;
  const found = findings.flatMap(({ from, to, verdict, message }) =>
    Array.from({ length: to - from + 1 }, (_, index) => `${from + index} ${verdict} ${message}`),
  );
  ok(expected.length > 0);
  deepStrictEqual(found.sort(), expected.sort());
  report({
    measure: `Rego over ${deployments} states, against conftest test`,
    statetape: duration(own),
    peer: duration(peer),
    ratio: times(peer / own),
  });
};

export default benchmark;
