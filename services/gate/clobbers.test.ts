import { beforeAll, describe, expect, it } from "vitest";
import { openApp } from "../../test/harness.ts";
import { afterApply, planOf } from "../../test/plans.ts";
import { stateOf } from "../../test/states.ts";
import { readPlan } from "../record/files.ts";
import { gatePlan } from "./gate.ts";

const ADMIN = { name: "tester", role: "admin" };
let app;
beforeAll(async () => {
  app = await openApp();
});

function check(resources, { stack, caller = ADMIN } = {}) {
  return gatePlan(app.core, caller, {
    stack,
    plan: readPlan(planOf(resources)),
    policies: [{ name: "ownership/no-clobber" }],
  });
}
const findings = async (...args) => (await check(...args)).findings;

const block = (port) => ({ protocol: "tcp", from_port: port, to_port: port, cidr_blocks: ["10.0.0.0/8"] });
const rule = (port, security_group_id = "sg-1") => ({
  security_group_id,
  ip_protocol: "tcp",
  from_port: port,
  to_port: port,
  cidr_ipv4: "10.0.0.0/8",
});
const group = (ports, more) => ({ id: "sg-1", ingress: ports.map(block), egress: [], ...more });
const [GROUP, RULE] = ["aws_security_group.g", "aws_vpc_security_group_ingress_rule.r"];
const naming = (text) => ({ address: GROUP, verdict: "fail", blocks: true, message: expect.stringContaining(text) });

describe("security group rules", () => {
  it("conflict at the first plan, before any id is known", async () => {
    const plan = {
      [GROUP]: { after: group([80], { id: afterApply() }), declares: ["ingress"] },
      [RULE]: { after: rule(443, afterApply(`${GROUP}.id`)) },
    };
    expect(await findings(plan)).toMatchObject([naming(`will remove ${RULE}`)]);
  });

  it("conflict with an explicit empty list", async () => {
    const plan = {
      [GROUP]: { same: group([]), declares: ["egress"] },
      "aws_vpc_security_group_egress_rule.e": { after: rule(443) },
    };
    expect(await findings(plan)).toMatchObject([naming("aws_vpc_security_group_egress_rule.e")]);
  });

  it("raise nothing under a group that declares none", async () => {
    expect(
      await findings({
        [GROUP]: { after: { id: afterApply(), ingress: afterApply() } },
        [RULE]: { after: rule(443, afterApply(`${GROUP}.id`)) },
      }),
    ).toEqual([]);
    expect(
      await findings({
        [GROUP]: { before: group([443]), after: group([443], { tags: { a: "1" } }) },
        [RULE]: { same: rule(443) },
      }),
    ).toEqual([]);
    expect(
      await findings({
        [GROUP]: { before: group([]), after: group([], { tags: { a: "1" } }) },
        [RULE]: { same: rule(443) },
      }),
    ).toEqual([]);
  });

  it("are named when an update strips them, even through a dynamic block", async () => {
    expect(
      await findings({ [GROUP]: { before: group([80, 443]), after: group([80]) }, [RULE]: { same: rule(443) } }),
    ).toMatchObject([naming(`this update removes ${RULE}`)]);
  });

  it("are named when the same plan also tags them", async () => {
    const plan = {
      [GROUP]: { before: group([443]), after: group([]) },
      [RULE]: { before: rule(443), after: { ...rule(443), tags: { a: "1" } } },
    };
    expect(await findings(plan)).toMatchObject([naming(`this update removes ${RULE}`)]);
  });

  it("may be deleted, or moved inline and forgotten", async () => {
    expect(
      await findings({
        [GROUP]: { before: group([80, 443]), after: group([80]), declares: ["ingress"] },
        [RULE]: { before: rule(443) },
      }),
    ).toEqual([]);
    expect(
      await findings({
        [GROUP]: { same: group([80, 443]), declares: ["ingress"] },
        [RULE]: { before: rule(443), actions: ["forget"] },
      }),
    ).toEqual([]);
  });

  it("are undetermined when the plan does not show their group", async () => {
    const plan = {
      [GROUP]: { same: group([80]), declares: ["ingress"] },
      [RULE]: { after: rule(443, afterApply("local.groups.a")) },
    };
    expect(await findings(plan)).toMatchObject([{ address: GROUP, verdict: "unknown" }]);
  });

  it("conflict with a new group's dynamic block, and are undetermined beside what may be an old one's", async () => {
    const added = { [RULE]: { after: rule(443, afterApply(`${GROUP}.id`)) } };
    expect(await findings({ [GROUP]: { after: group([80], { id: afterApply() }) }, ...added })).toMatchObject([
      naming(`will remove ${RULE}`),
    ]);
    expect(await findings({ [GROUP]: { same: group([80]) }, [RULE]: { after: rule(443) } })).toMatchObject([
      { address: GROUP, verdict: "unknown", message: expect.stringContaining("if a dynamic block declares") },
    ]);
  });

  it("stay live when the last inline block is deleted, and the gate says so", async () => {
    const { policies, status } = await check({ [GROUP]: { same: group([22]) } });
    expect(status).toBe("passed");
    expect(policies[0].notes).toEqual([
      expect.stringContaining(`${GROUP} has 1 entry in ingress that nothing declares`),
    ]);
  });
});

describe("an Azure network security group", () => {
  const nsg = (tags, ...names) => ({
    id: "/subscriptions/1/g",
    name: "g",
    resource_group_name: "rg",
    tags,
    security_rule: names.map((name) => ({ name })),
  });
  const securityRule = (subscription) => ({
    id: `/subscriptions/${subscription}/g/b`,
    name: "b",
    network_security_group_name: "g",
    resource_group_name: "rg",
  });
  const tagged = (...names) => ({
    "azurerm_network_security_group.g": { before: nsg({}, ...names), after: nsg({ a: "1" }, ...names) },
  });
  const OWN = { "azurerm_network_security_rule.b": { same: securityRule(1) } };

  it("loses its rules when a tag is sent with a stale list, but not with a refreshed one", async () => {
    expect(await findings({ ...tagged(), ...OWN })).toMatchObject([
      { verdict: "fail", message: expect.stringContaining("azurerm_network_security_rule.b") },
    ]);
    expect(await findings({ ...tagged("b"), ...OWN })).toEqual([]);
  });

  it("loses the rules of other stacks too, which are named only to those who may see them", async () => {
    await app.write("other-subscription", stateOf({ "azurerm_network_security_rule.b": securityRule(2) }));
    expect(await findings(tagged(), { stack: "network" })).toEqual([]);
    await app.write("shop", stateOf({ "azurerm_network_security_rule.b": securityRule(1) }));
    expect(await findings(tagged(), { stack: "network" })).toMatchObject([
      { message: expect.stringContaining("azurerm_network_security_rule.b (in shop)") },
    ]);
    const limited = await findings(tagged(), {
      stack: "network",
      caller: { name: "ci", role: "deployer", stacks: ["network"] },
    });
    expect(limited).toMatchObject([{ verdict: "fail" }]);
    expect(JSON.stringify(limited)).not.toMatch(/shop|security_rule\.b/);
  });

  it("is not blamed for a rule that the plan deletes, when the stack is not named", async () => {
    expect(await findings({ ...tagged(), "azurerm_network_security_rule.b": { before: securityRule(1) } })).toEqual([]);
  });
});

describe("Google IAM", () => {
  const binding = (role, more) => ({ project: "p", role, members: ["user:a"], condition: [], ...more });
  beforeAll(() =>
    app.write(
      "platform",
      stateOf({ "google_project_iam_binding.viewers": binding("roles/viewer", { id: "p/viewer" }) }),
    ),
  );

  it("allows one binding for each role and condition, across stacks", async () => {
    const create = (after) => findings({ "google_project_iam_binding.b": { after } }, { stack: "app" });
    expect(await create(binding("roles/viewer"))).toMatchObject([
      { blocks: true, message: expect.stringContaining("(in platform) overwrite each other") },
    ]);
    expect(await create(binding("roles/browser"))).toEqual([]);
    expect(await create(binding("roles/viewer", { condition: [{ title: "weekdays" }] }))).toEqual([]);
  });

  it("refuses a member that a binding for its role does not list", async () => {
    const create = (role, member) =>
      findings({ "google_project_iam_member.m": { after: { project: "p", role, member } } }, { stack: "app" });
    expect(await create("roles/viewer", "user:b")).toMatchObject([
      { address: "google_project_iam_member.m", blocks: true },
    ]);
    expect(await create("roles/viewer", "user:a")).toEqual([]);
    expect(await create("roles/browser", "user:b")).toEqual([]);
  });
});

it.each([
  [
    "a name that is given as an id",
    "aws_iam_role.p",
    { name: "app" },
    "inline_policy",
    "aws_iam_role_policy.c",
    "role",
  ],
  ["an Azure id", "azurerm_key_vault.p", {}, "access_policy", "azurerm_key_vault_access_policy.c", "key_vault_id"],
])("joins a new child to its new parent by %s", async (_, parent, attributes, list, child, pointer) => {
  const plan = {
    [parent]: { after: { ...attributes, id: afterApply(), [list]: [{ name: "a", object_id: "a" }] }, declares: [list] },
    [child]: { after: { name: "b", object_id: "b", [pointer]: afterApply(`${parent}.id`) } },
  };
  expect(await findings(plan)).toMatchObject([{ address: parent, verdict: "fail" }]);
});

it("does not join IAM names across AWS accounts", async () => {
  const role = (account) => ({
    id: "app",
    name: "app",
    arn: `arn:aws:iam::${account}:role/app`,
    inline_policy: [{ name: "own" }],
  });
  const stack = (account) =>
    stateOf({
      "aws_iam_role_policy.p": { id: "app:p", role: "app", name: "p" },
      "aws_sns_topic.t": { arn: `arn:aws:sns:eu-west-1:${account}:t` },
    });
  const plan = { "aws_iam_role.app": { same: role("111111111111"), declares: ["inline_policy"] } };
  await app.write("dev", stack("222222222222"));
  expect(await findings(plan)).toEqual([]);
  await app.write("prod", stack("111111111111"));
  expect(await findings(plan)).toMatchObject([{ verdict: "fail", introduced: false, blocks: false }]);
});

it("raises nothing where the two forms may share a list", async () => {
  const plan = {
    "aws_vpc_endpoint.e": { same: { id: "vpce-1", route_table_ids: ["rtb-1"] }, declares: ["route_table_ids"] },
    "aws_vpc_endpoint_route_table_association.a": { after: { vpc_endpoint_id: "vpce-1", route_table_id: "rtb-2" } },
  };
  expect(await findings(plan)).toEqual([]);
});
