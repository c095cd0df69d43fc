// The gate on one plan, against `conftest test` on the same file. Both run two graph rules over the whole planned graph,
// the Rego through indexes, and must name the same resources. Each is timed as a whole process, and statetape also as one
// request to a running server. The plan has the same parts as a real one, and changes 1% of its resources.
// RESOURCES lists the sizes.
import { deepStrictEqual, ok } from "node:assert";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { GateResult } from "../services/gate/schemas.ts";
import { toolEnv } from "../test/lab.ts";
import { generateStates } from "./history.ts";
import { type Benchmark, duration, median, scratchFolder, serve, statetape, times } from "./measure.ts";
import { planBetween } from "./plan.ts";

const POLICIES = ["aws/no-open-ssh", "aws/no-instance-in-public-subnet"];
const DEPLOYMENTS = 100;
const ROUNDS = 5;

const REGO = `package main

of[resource.type] contains resource if some resource in input.planned_values.root_module.resources

public_tables contains route.values.route_table_id if {
	some route in of.aws_route
	startswith(route.values.gateway_id, "igw-")
}

public_subnets contains link.values.subnet_id if {
	some link in of.aws_route_table_association
	link.values.route_table_id in public_tables
}

open_groups contains rule.values.security_group_id if {
	some rule in of.aws_vpc_security_group_ingress_rule
	rule.values.cidr_ipv4 == "0.0.0.0/0"
	rule.values.from_port <= 22
	rule.values.to_port >= 22
}

deny contains instance.address if {
	some instance in of.aws_instance
	instance.values.subnet_id in public_subnets
}

deny contains group.address if {
	some group in of.aws_security_group
	group.values.id in open_groups
}
`;

/** The plan between the last two states of a history, by when some resources break the rules. */
function planFor(resources: number): Buffer {
  let states: string[] = [];
  for (const state of generateStates({ resources, deployments: DEPLOYMENTS })) states = [...states.slice(-1), state];
  return planBetween(states);
}

const benchmark: Benchmark = async (report) => {
  const [data, folder] = [scratchFolder(), scratchFolder()];
  const [file, rego] = [join(folder, "plan.json"), join(folder, "main.rego")];
  writeFileSync(rego, REGO);
  const server = await serve(scratchFolder());
  for (const resources of (process.env.RESOURCES ?? "100,1000,5000").split(",").map(Number)) {
    const bytes = planFor(resources);
    writeFileSync(file, bytes);
    let [ours, theirs] = ["", ""];
    const own = await median(ROUNDS, () => (ours = statetape(["--data", data, "--json", "check", file, ...POLICIES])));
    const served = await median(ROUNDS, () =>
      server.client.call("POST /checks", { query: { policy: POLICIES }, bytes }),
    );
    const peer = await median(ROUNDS, () => {
      theirs = spawnSync("conftest", ["test", "--policy", rego, "--output", "json", file], {
        env: toolEnv,
      }).stdout.toString();
    });

    const expected = JSON.parse(theirs)[0].failures.map(({ msg }: { msg: string }) => msg);
    ok(expected.length > 0);
    deepStrictEqual((JSON.parse(ours) as GateResult).findings.map(({ address }) => address).sort(), expected.sort());
    for (const [how, time] of [
      ["whole process", own],
      ["request to a server", served],
    ] as const) {
      report({
        measure: `${resources} resources, ${how}, against conftest`,
        statetape: duration(time),
        peer: duration(peer),
        ratio: times(peer / time),
      });
    }
  }
  await server.stop();
};

export default benchmark;
