// A random network is built over several deployments, in a random order, by a small model of Terraform: a new id is
// unknown in its plan, some references pass through locals, and inline lists are as old as the last refresh.
import fc from "fast-check";
import { expect, it } from "vitest";
import { testPolicy } from "../../replay/testing.ts";
import { builtIn } from "../../test/built-in.ts";
import { openApp } from "../../test/harness.ts";
import { afterApply, planOf } from "../../test/plans.ts";
import { readPlan } from "../record/files.ts";
import { gatePlan } from "./gate.ts";

const POLICIES = ["aws/no-open-ssh", "aws/no-instance-in-public-subnet"];
const DEPLOYMENTS = 3;
const PREFIXES = { aws_internet_gateway: "igw", aws_vpn_gateway: "vgw" };

const ref = (...options) => fc.record({ to: fc.constantFrom(...options), isHidden: fc.nat(5).map((n) => n === 0) });
const VPC = ref("aws_vpc.v.id");
const SUBNET = ref("aws_subnet.a.id", "aws_subnet.b.id");
const route = (destination) => ({
  route_table_id: ref("aws_route_table.a.id", "aws_route_table.b.id", "aws_vpc.v.main_route_table_id"),
  gateway_id: ref("aws_internet_gateway.g.id", "aws_vpn_gateway.g.id"),
  destination_cidr_block: fc.constant(destination),
});
const rule = (from_port) => ({
  security_group_id: ref("aws_security_group.a.id", "aws_security_group.b.id"),
  ip_protocol: fc.constant("tcp"),
  from_port: fc.constant(from_port),
  to_port: fc.constantFrom(21, 22),
  cidr_ipv4: fc.constantFrom("0.0.0.0/0", "10.0.0.0/8"),
});

/** In an order in which each refers only to those before it. Those after the instances can be deleted. */
const NETWORK = {
  "aws_vpc.v": {},
  "aws_internet_gateway.g": { vpc_id: VPC },
  "aws_vpn_gateway.g": { vpc_id: VPC },
  ...Object.fromEntries(
    ["aws_subnet", "aws_route_table", "aws_security_group"].flatMap((type) =>
      ["a", "b"].map((name) => [`${type}.${name}`, { vpc_id: VPC }]),
    ),
  ),
  "aws_instance.a": { subnet_id: SUBNET },
  "aws_instance.b": { subnet_id: SUBNET },
  "aws_route_table_association.a": {
    subnet_id: ref("aws_subnet.a.id"),
    route_table_id: ref("aws_route_table.a.id", "aws_route_table.b.id"),
  },
  "aws_route.a": route("0.0.0.0/0"),
  "aws_route.b": route("1.0.0.0/8"),
  "aws_vpc_security_group_ingress_rule.a": rule(1),
  "aws_vpc_security_group_ingress_rule.b": rule(2),
};
const ADDRESSES = Object.keys(NETWORK);

const scenario = fc.record({
  resources: fc.record(
    Object.fromEntries(
      ADDRESSES.map((address, i) => {
        const life =
          i > ADDRESSES.indexOf("aws_instance.b") ? fc.integer({ min: 1, max: DEPLOYMENTS }) : fc.constant(DEPLOYMENTS);
        return [
          address,
          fc.record({ settings: fc.record(NETWORK[address]), start: fc.nat(i === 0 ? 0 : DEPLOYMENTS - 1), life }),
        ];
      }),
    ),
  ),
  order: fc.shuffledSubarray(ADDRESSES, { minLength: ADDRESSES.length }),
});

const ownerOf = (expression) => expression.replace(/\.\w+$/, "");
const idOf = (expression) => `${PREFIXES[expression.split(".")[0]] ?? "id"}-${expression}`;
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** The resources that exist after a deployment, with their real values. */
function cloudAt(resources, deployment) {
  const startOf = (address) =>
    Math.max(
      resources[address].start,
      ...Object.values(resources[address].settings).flatMap(({ to }) => (to ? startOf(ownerOf(to)) : [])),
    );
  const live = ADDRESSES.filter(
    (address) => startOf(address) <= deployment && deployment < startOf(address) + resources[address].life,
  );
  const cloud = Object.fromEntries(
    live.map((address) => [
      address,
      {
        id: idOf(`${address}.id`),
        ...mapValues(resources[address].settings, (value) => (value.to ? idOf(value.to) : value)),
      },
    ]),
  );
  const pointingAt = (id, pointer, type) =>
    live.flatMap((address) => (address.startsWith(`${type}.`) && cloud[address][pointer] === id ? cloud[address] : []));
  for (const [address, attributes] of Object.entries(cloud)) {
    if (address === "aws_vpc.v") attributes.main_route_table_id = idOf("aws_vpc.v.main_route_table_id");
    if (address.startsWith("aws_route_table.")) {
      attributes.route = pointingAt(attributes.id, "route_table_id", "aws_route").map((each) => ({
        cidr_block: each.destination_cidr_block,
        gateway_id: each.gateway_id,
      }));
    }
    if (address.startsWith("aws_security_group.")) {
      attributes.ingress = pointingAt(attributes.id, "security_group_id", "aws_vpc_security_group_ingress_rule").map(
        ({ from_port, to_port, cidr_ipv4 }) => ({ protocol: "tcp", from_port, to_port, cidr_blocks: [cidr_ipv4] }),
      );
    }
  }
  return cloud;
}

function deploy({ resources, order }, deployment) {
  const [before, after] = [cloudAt(resources, deployment - 1), cloudAt(resources, deployment)];
  const planned = (address) =>
    mapValues(after[address], (value, name) => {
      const { to, isHidden } = resources[address].settings[name] ?? { to: null };
      if (to === null) return afterApply();
      return to && !before[ownerOf(to)] ? afterApply(isHidden ? "local.ids.a" : to) : value;
    });
  const changes = order
    .filter((address) => before[address] || after[address])
    .map((address) => [
      address,
      { before: before[address], after: after[address] && (before[address] ?? planned(address)) },
    ]);
  const state = mapValues(
    after,
    (attributes, address) => before[address] ?? mapValues(attributes, (value) => (Array.isArray(value) ? [] : value)),
  );
  return { plan: readPlan(planOf(Object.fromEntries(changes))), state, cloud: after };
}

it("never passes or fails what the apply then contradicts", { timeout: 120_000 }, async () => {
  const { core } = await openApp();
  const seen = { pass: 0, fail: 0, unknown: 0 };
  const policies = POLICIES.map((name) => ({ name }));
  const holds = async (network) => {
    const states = [];
    for (let deployment = 0; deployment < DEPLOYMENTS; deployment++) {
      const { plan, state, cloud } = deploy(network, deployment);
      states.push(state);
      const { findings } = await gatePlan(core, { name: "tester", role: "admin" }, { plan, policies });
      for (const [name, type] of [
        [POLICIES[0], "aws_security_group."],
        [POLICIES[1], "aws_instance."],
      ]) {
        const truth = testPolicy(builtIn(name), [cloud]).failing();
        expect(testPolicy(builtIn(name), states).failing()).toEqual(truth);
        for (const address of Object.keys(cloud).filter((each) => each.startsWith(type))) {
          const verdict =
            findings.find((finding) => finding.policy === name && finding.address === address)?.verdict ?? "pass";
          seen[verdict]++;
          if (verdict !== "unknown")
            expect([address, verdict]).toEqual([address, truth.includes(address) ? "fail" : "pass"]);
        }
      }
    }
  };
  await fc.assert(fc.asyncProperty(scenario, holds), { seed: 20270102, numRuns: 60 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(20);
});
