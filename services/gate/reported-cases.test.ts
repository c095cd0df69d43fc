// Inputs that have tripped other policy tools.
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { brief, gate } from "../../test/analyzers.ts";
import { folderWith, openApp } from "../../test/harness.ts";
import { afterApply, planOf } from "../../test/plans.ts";
import { policySource } from "../../test/policies.ts";
import { stateOf } from "../../test/states.ts";
import { describeWith } from "../../test/tools.ts";
import { checkPlan } from "./send.ts";
import { settle } from "./settle.ts";
import { gateText } from "./text.ts";

let app;
beforeAll(async () => {
  app = await openApp();
});

const BUCKET = "aws_s3_bucket.b";
const rule = (body, type = "aws_s3_bucket") => [join(folderWith({ "p.ts": policySource("p", [type], body) }), "p.ts")];
const MUST_HAVE = "if (!resource.attributes.key) fail('no key');";
const MUST_NOT_EQUAL = "if (resource.attributes.key === 'default') fail('the default key');";

it.each([
  ["must-have", MUST_HAVE, null],
  ["must-not-equal", MUST_NOT_EQUAL, "default"],
])("an unknown value is unknown for a %s rule, can block, and is settled by the apply", async (stack, body, key) => {
  const request = { stack, plan: planOf({ [BUCKET]: { after: { key: afterApply() } } }), policies: rule(body) };
  const result = await checkPlan(app.client, request);
  expect(result).toMatchObject({ status: "unknown", findings: [{ address: BUCKET, verdict: "unknown" }] });
  expect((await checkPlan(app.client, { ...request, unknown: "block" })).status).toBe("blocked");
  await app.write(stack, stateOf({ [BUCKET]: { key } }));
  expect(await settle(app.client, { ...request, deployment: 1, gate: result })).toMatchObject([{ verdict: "fail" }]);
});

describe("a policy that checks nothing", () => {
  const nested = 'module.a.module.b["x"].aws_s3_bucket.b';
  const plan = planOf({ [BUCKET]: { after: { key: "own" } }, "aws_s3_bucket.c": { after: {}, address: nested } });

  it("is not applicable, and does not pass, when its type is misspelt", async () => {
    const result = await checkPlan(app.client, { plan, policies: rule(MUST_HAVE, "aws_s3_buckett") });
    expect(result.policies).toMatchObject([{ matched: 0 }]);
    expect(gateText(result).slice(1)).toEqual([
      "p: not applicable: no resource has its type (aws_s3_buckett)",
      "Nothing was checked: no policy applies to these resources.",
    ]);
  });

  it("is told from one that finds a violation in a nested module", async () => {
    expect(await checkPlan(app.client, { plan, policies: rule(MUST_HAVE) })).toMatchObject({
      policies: [{ matched: 2 }],
      findings: [{ address: nested, verdict: "fail" }],
    });
  });
});

describe("a resource that is forgotten", () => {
  const before = { id: "b", key: "own" };
  const stripped = { address: BUCKET, mode: "managed", type: "aws_s3_bucket", name: "b", sensitive_values: false };
  const planWith = (actions, after) =>
    planOf({ [BUCKET]: { before, after, actions } }, { planned_values: { root_module: { resources: [stripped] } } });

  it.each([
    [["forget"], undefined, 0],
    [["create", "forget"], { key: "new" }, 1],
    [["invented"], undefined, 0],
    [["invented"], before, 1],
  ])("by %j has no stripped values to fail on", async (actions, after, matched) => {
    expect(await checkPlan(app.client, { plan: planWith(actions, after), policies: rule(MUST_HAVE) })).toMatchObject({
      status: "passed",
      policies: [{ matched }],
      findings: [],
    });
  });

  it("is recorded as released, and an invented action is kept", async () => {
    const other = "aws_s3_bucket.other";
    const plan = planOf({ [BUCKET]: { before, actions: ["forget"] }, [other]: { same: {}, actions: ["invented"] } });
    const files = {
      "01/state.tfstate": stateOf({ [BUCKET]: before, [other]: {} }),
      "02/plan.json": plan.toString(),
      "02/state.tfstate": stateOf({ [other]: {} }, { serial: 2 }),
    };
    await app.import("forgot", folderWith(files));
    const params = { stack: "forgot" };
    const { changes } = await app.client.call("GET /stacks/{stack}/diff", { params, query: { from: "1", to: "2" } });
    expect(changes).toMatchObject([{ address: BUCKET, action: "forget" }]);
    const { events } = await app.client.call("GET /stacks/{stack}/events", { params });
    expect(events.filter(({ data }) => data?.action === "invented")).toMatchObject([{ address: other }]);
  });

  describeWith(["opa"], "in Rego", () => {
    it.each([
      "some r in input.planned_values.root_module.resources; not r.values.key",
      "some r in input.resources; not r.instances[0].attributes.key",
    ])("is left out of `%s`", async (condition) => {
      const policy = { "p.rego": `package main\ndeny contains "no key" if { ${condition} }` };
      expect(brief(await gate(policy, JSON.parse(planWith(["forget"]))))).toEqual([]);
    });
  });
});
