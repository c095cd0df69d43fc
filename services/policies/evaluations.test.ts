import { beforeEach, expect, it, vi } from "vitest";
import { openApp } from "../../test/harness.ts";
import { policySource, uploaded } from "../../test/policies.ts";
import { stateOf } from "../../test/states.ts";
import { deferEvaluations } from "./area.ts";
import { recordEvaluations } from "./evaluations.ts";

let app;
let now = Date.UTC(2027, 1, 1);

async function deploy(...sizes) {
  for (const size of sizes) await app.write("app", stateOf({ "t_a.x": { size, now } }, { serial: ++now }));
}

async function evaluated() {
  const query = { type: "policy" };
  const { events } = await app.client.call("GET /stacks/{stack}/events", { params: { stack: "app" }, query });
  return events.map(({ deployment, data }) =>
    [deployment, ...data.findings.map(({ verdict, introduced }) => (introduced ? `new ${verdict}` : verdict))].join(
      " ",
    ),
  );
}

beforeEach(async () => {
  app = await openApp({ clock: () => now });
  await deploy(9);
  now++;
  const policies = await uploaded(policySource("size", ["t_a"], "if (resource.attributes.size > 5) fail('big');"));
  await app.client.call("POST /policies", { body: { policies } });
});

it("evaluates every deployment of a burst without a server, but none from before the policy", async () => {
  const finish = deferEvaluations(app.core);
  await deploy(9, 1, 7, 8, 1);
  await finish();
  expect(await evaluated()).toEqual(["2 fail", "3", "4 new fail", "5 fail", "6"]);
});

it("evaluates each deployment once, however many try", async () => {
  for (const sizes of [[1, 7], [8], [1, 1]]) {
    await deploy(...sizes);
    await Promise.all([recordEvaluations(app.core, "app"), recordEvaluations(app.core, "app")]);
  }
  expect(await evaluated()).toEqual(["2", "3 new fail", "4 fail", "5", "6"]);
});

it("catches up when a server starts", async () => {
  await deploy(1, 7);
  await app.core.startJobs();
  await vi.waitFor(async () => expect(await evaluated()).toEqual(["2", "3 new fail"]), { timeout: 60_000 });
});
