// A parent and a standalone child over several runs, as the gate, replay and drift each see them.
import { expect, test } from "vitest";
import { openApp } from "../../test/harness.ts";
import { afterApply, planOf } from "../../test/plans.ts";
import { driftOf, refreshOf } from "../../test/refresh.ts";
import { stateOf } from "../../test/states.ts";
import { gatePlan } from "../gate/gate.ts";
import { readPlan } from "../record/files.ts";

async function gate({ core }, resources, name = "ownership/no-clobber") {
  const request = { plan: readPlan(planOf(resources)), policies: [{ name }] };
  return (await gatePlan(core, { name: "tester", role: "admin" }, request)).findings;
}
const replay = async ({ client }) =>
  (await client.call("POST /replays", { body: { policies: [{ name: "ownership/no-clobber" }] } })).findings;

test("an Azure group with an inline and a standalone rule fails its first plan, and its update takes the blame", async () => {
  const app = await openApp();
  const [GROUP, RULE] = ["azurerm_network_security_group.g", "azurerm_network_security_rule.b"];
  const place = { resource_group_name: "rg" };
  const group = (...names) => ({ ...place, id: "/g", name: "g", security_rule: names.map((name) => ({ name })) });
  const rule = { ...place, id: "/g/b", name: "b", network_security_group_name: "g" };
  expect(
    await gate(app, {
      [GROUP]: { after: { ...group("a"), id: afterApply() }, declares: ["security_rule"] },
      [RULE]: { after: { ...rule, id: afterApply() } },
    }),
  ).toMatchObject([{ address: GROUP, verdict: "fail", message: expect.stringContaining(RULE) }]);

  // An update, a refresh, and an update.
  for (const [serial, parent] of [group("a"), group("a", "b"), group("a")].entries())
    await app.write("s", stateOf({ [GROUP]: parent, [RULE]: rule }, { serial }));
  expect(await replay(app)).toMatchObject([
    { address: GROUP, from: 3, to: 3, message: expect.stringContaining(`its update removed ${RULE}`) },
  ]);
  const { findings } = await driftOf(app, "s").record(
    refreshOf({ [GROUP]: group("a"), [RULE]: rule }, { [RULE]: null }),
  );
  expect(findings).toMatchObject([{ address: RULE, lostTo: { deployment: 3, parent: GROUP } }]);
});

const [GROUP, RULE] = ["aws_security_group.g", "aws_vpc_security_group_ingress_rule.r"];
const group = (...ports) => ({
  id: "sg-1",
  ingress: ports.map((port) => ({ protocol: "tcp", from_port: port, to_port: port, cidr_blocks: ["0.0.0.0/0"] })),
});
const rule = { security_group_id: "sg-1", ip_protocol: "tcp", from_port: 443, to_port: 443, cidr_ipv4: "0.0.0.0/0" };

test("a rule that runs add and remove in turn is the same one finding in each", async () => {
  const app = await openApp();
  const adding = { [GROUP]: { same: group(80), declares: ["ingress"] }, [RULE]: { after: rule } };
  const removing = {
    [GROUP]: { before: group(80, 443), after: group(80), declares: ["ingress"] },
    [RULE]: { same: rule },
  };
  for (const plan of [adding, removing]) {
    expect(await gate(app, plan)).toMatchObject([
      { address: GROUP, verdict: "fail", message: expect.stringContaining(RULE) },
    ]);
  }
});

test("a route that a refresh copies into a table which declares none is no conflict", async () => {
  const table = (route) => ({ id: "rtb-1", route });
  const child = { id: "r-1", route_table_id: "rtb-1", destination_cidr_block: "0.0.0.0/0", gateway_id: "igw-1" };
  const refreshed = table([{ cidr_block: "0.0.0.0/0", gateway_id: "igw-1" }]);
  const app = await openApp();
  expect(await gate(app, { "aws_route_table.t": { same: refreshed }, "aws_route.r": { same: child } })).toEqual([]);
  for (const [serial, parent] of [table([]), refreshed].entries())
    await app.write("s", stateOf({ "aws_route_table.t": parent, "aws_route.r": child }, { serial }));
  expect(await replay(app)).toEqual([]);
});

test("policies still see a rule whose last inline block was deleted", async () => {
  expect(await gate(await openApp(), { [GROUP]: { same: group(22) } }, "aws/no-open-ssh")).toMatchObject([
    { address: GROUP, verdict: "fail" },
  ]);
});
