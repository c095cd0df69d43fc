import { join } from "node:path";
import { expect, it } from "vitest";
import "../../test/analyzers.ts";
import { folderWith, openApp } from "../../test/harness.ts";
import { policySource, uploaded } from "../../test/policies.ts";
import { stateOf } from "../../test/states.ts";
import { describeWith } from "../../test/tools.ts";
import { checkPlan } from "./send.ts";
import { settle, settledText } from "./settle.ts";

const SOURCE = policySource("key", ["t_a"], "if (resource.attributes.key === 'shared') fail('shared key');");

const creation = (name) => ({
  ...{ address: `t_a.${name}`, mode: "managed", type: "t_a", name, provider_name: "registry.terraform.io/hashicorp/t" },
  change: { actions: ["create"], before: null, after: {}, after_unknown: { key: true } },
});
const plan = Buffer.from(JSON.stringify({ format_version: "1.2", resource_changes: ["a", "b"].map(creation) }));

it.each(["named", "published"])("settles the unknown verdicts of %s policies", async (kind) => {
  const { client, write } = await openApp();
  const policies = kind === "named" ? [join(folderWith({ "rule.ts": SOURCE }), "rule.ts")] : undefined;
  if (!policies) await client.call("POST /policies", { body: { policies: await uploaded(SOURCE) } });
  const gate = await checkPlan(client, { stack: "app", plan, policies });
  expect(gate.status).toBe("unknown");

  await write("app", stateOf({ "t_a.a": { key: "own" }, "t_a.b": { key: "shared" } }));
  const settled = await settle(client, { stack: "app", deployment: 1, gate, policies });
  expect(settled).toMatchObject([
    { address: "t_a.a", verdict: "pass" },
    { address: "t_a.b", verdict: "fail", message: "shared key" },
  ]);
  expect(settledText(settled)[0]).toBe("Of 2 verdicts that the plan left unknown, 1 passed.");
  expect((await client.call("GET /replays")).replays).toMatchObject([{ totals: { failing: 1 } }]);
});

const REGO = {
  plans: `deny contains r.address if { some r in input.resource_changes; r.change.after.key == "shared" }`,
  states: `deny contains sprintf("t_a.%s", [r.name]) if { some r in input.resources; r.instances[_].attributes.key == "shared" }`,
};

describeWith(["opa"], "the unknown verdicts of analyzers", () => {
  it.each([
    ["plans", "here"],
    ["plans", "on the server"],
    ["states", "here"],
  ])("are settled for Rego over %s that runs %s", async (input, where) => {
    const folder = folderWith({ "p.rego": `package main\n${REGO[input]}` });
    const app = await openApp({ config: `analyzers: { company: ${folder} }` });
    const policies = [where === "here" ? folder : "company"];
    const gate = await checkPlan(app.client, { stack: "app", plan, policies });
    expect(gate.status).toBe("unknown");

    const state = stateOf({ "t_a.a": { key: "own" }, "t_a.b": { key: "shared" } });
    await app.import("app", folderWith({ "01/plan.json": plan.toString(), "01/state.tfstate": state }));
    expect(await settle(app.client, { stack: "app", deployment: 1, gate, policies })).toMatchObject([
      { address: "t_a.a", verdict: "pass" },
      { address: "t_a.b", verdict: "fail" },
    ]);
  });
});
