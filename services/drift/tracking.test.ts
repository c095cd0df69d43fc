import { beforeAll, describe, expect, test } from "vitest";
import { openApp } from "../../test/harness.ts";
import { driftOf, refreshOf } from "../../test/refresh.ts";
import { stateOf } from "../../test/states.ts";
import { observationsOf } from "./past.ts";

const DAY = 86_400_000;
let [app, now] = [undefined, Date.parse("2026-03-01")];
const clock = () => (now += 2000);
beforeAll(async () => {
  app = await openApp({ clock });
});

const web = (more) => ({ "x_y.web": { id: "1", size: 1, tags: { Owner: "a" }, ...more }, "x_y.db": { id: "2" } });
async function deployed(stack, owner = app) {
  let [stored, serial] = [undefined, 0];
  const drift = driftOf(owner, stack);
  const deploy = (resources) => {
    stored = resources;
    return owner.write(stack, stateOf(resources, { serial: ++serial }));
  };
  await deploy(web());
  return {
    ...drift,
    deploy,
    see: (changes, more) => drift.record(refreshOf(stored, changes === undefined ? {} : { "x_y.web": changes }, more)),
  };
}

test("a finding opens, changes and closes", async () => {
  const { see, findings, result, checks } = await deployed("life");
  expect(await result()).toMatchObject({ status: "unknown", findings: [] });
  await see();
  const clean = await see();
  const opened = await see({ size: 2 });
  const changed = await see({ size: 3 });
  expect(changed.findings).toMatchObject([
    {
      id: opened.findings[0].id,
      lastClean: clean.time,
      firstSeen: opened.time,
      changes: [changed.time],
      attributes: [{ path: "size", before: 1, after: 3 }],
    },
  ]);
  const closed = await see();
  expect(closed.status).toBe("clean");
  expect((await findings()).map(({ ended }) => ended)).toEqual([{ how: "reverted", time: closed.time }]);
  expect((await checks()).map(({ status, count }) => `${count} ${status}`)).toEqual([
    "2 clean",
    "1 drifted",
    "1 drifted",
    "1 clean",
  ]);
  const query = { check: (await checks())[1].version };
  const earlier = await app.client.call("GET /stacks/{stack}/drift", { params: { stack: "life" }, query });
  expect(earlier.findings).toEqual(opened.findings);
  expect(await findings({ until: clean.time })).toEqual([]);

  const past = await app.core.history.read("life", (view) => observationsOf(view).map((each) => each.changes()));
  expect(past.map((changes) => changes[0]?.resource.attributes)).toEqual([
    undefined,
    web({ size: 2 })["x_y.web"],
    web({ size: 3 })["x_y.web"],
    undefined,
  ]);
});

test.each([
  ["absorbed", web({ size: 2 })],
  ["reverted", web({ note: "applied" })],
  ["removed", { "x_y.db": { id: "2" } }],
  ["moved", { "x_y.site": web()["x_y.web"], "x_y.db": { id: "2" } }],
])("a deployment can leave it %s", async (how, resources) => {
  const { see, deploy, findings, result } = await deployed(how);
  await see({ size: 2 });
  await deploy(resources);
  expect(await result()).toMatchObject({ status: "drifted", stale: true });
  await see();
  expect(await findings()).toMatchObject([{ ended: { how, deployment: 2, actor: "tester" } }]);
});

test("a check that could not look closes nothing", async () => {
  const { see } = await deployed("blind");
  const good = await see({ size: 2 });
  const first = await see(undefined, { errored: true });
  expect(await see(undefined, { errored: true })).toMatchObject({
    status: "unknown",
    lastGood: good.time,
    unknownSince: first.time,
    findings: [{ address: "x_y.web", lastSeen: good.time }],
  });
});

test("an older file gets its own result, and leaves the latest alone", async () => {
  const { see, result, findings } = await deployed("late");
  const timestamp = new Date(clock()).toISOString();
  await see();
  expect((await see({ size: 2 }, { timestamp })).status).toBe("drifted");
  expect((await result()).status).toBe("clean");
  expect(await findings()).toMatchObject([{ firstSeen: timestamp, ended: { how: "reverted" } }]);
});

test("accepted drift stays muted until it changes or comes back", async () => {
  const { see, accept, findings, checks } = await deployed("accepted");
  await see({ size: 2 });
  expect(await accept("x_y.web", "sized up for the sale")).toMatchObject({
    status: "clean",
    muted: [{ path: "size", rule: "accepted" }],
  });
  expect((await see({ size: 2 })).status).toBe("clean");
  expect((await checks()).map(({ status }) => status)).toEqual(["drifted", "clean"]);
  expect((await see({ size: 2, tags: { Owner: "b" } })).findings[0].attributes).toMatchObject([{ path: "tags.Owner" }]);
  await see();
  expect((await see({ size: 2 })).status).toBe("drifted");
  expect((await findings())[0].ended).toMatchObject({
    how: "accepted",
    actor: "tester",
    reason: "sized up for the sale",
  });
  await expect(accept("x_y.db", "why")).rejects.toThrow(/no open finding/);
});

describe("ignore rules", () => {
  test("take a type and a path with a wildcard, and hide no change beside it", async () => {
    const { deploy, see, ignore } = await deployed("wildcard");
    const subnets = (seen, size) => ({ subnets: [..."ab"].map((name) => ({ name, seen, size })) });
    await deploy(web(subnets(1, 1)));
    await ignore({ type: "x_z", path: "subnets[*].size", reason: "another type" });
    await ignore({ type: "x_y", path: "subnets[*].seen", reason: "a counter" });
    expect((await see(subnets(2, 1))).status).toBe("clean");
    expect((await see(subnets(2, 2))).findings).toMatchObject([
      { attributes: [{ path: "subnets[0].size" }, { path: "subnets[1].size" }] },
    ]);
  });

  test("mute only what they name, at once, and until they expire or are lifted", async () => {
    const { see, ignore, unignore, result } = await deployed("ignored");
    await see({ size: 2, tags: { Owner: "a", "scan:at": "now" } });
    const rule = await ignore({ type: "x_*", path: "tags.scan:*", reason: "the scanner" });
    expect(rule).toMatchObject({
      findings: [{ attributes: [{ path: "size" }] }],
      muted: [{ class: "ignored", rule: rule.id, reason: "the scanner" }],
    });
    expect((await ignore({ address: "x_y.w", reason: "another" })).status).toBe("drifted");
    expect(
      (
        await ignore({
          address: "x_y.web",
          path: "size",
          reason: "for now",
          expires: new Date(now + DAY).toISOString(),
        })
      ).status,
    ).toBe("clean");
    now += 2 * DAY;
    expect((await result()).findings).toMatchObject([{ attributes: [{ path: "size" }] }]);
    expect((await unignore(rule.id)).findings[0].attributes).toHaveLength(2);
  });

  test.each([
    [{ reason: "all" }, /a type, an address or a path/],
    [{ path: "size", reason: " " }, /say why/],
    [{ path: "a[", reason: "r" }, /not a path/],
    [{ path: "size", reason: "r", expires: "2020-01-01" }, /expired already/],
  ])("%j is refused", async (rule, cause) => {
    await expect(driftOf(app, "life").ignore(rule)).rejects.toThrow(cause);
  });

  test("from the configuration file are logged, and end when the file drops them", async () => {
    const config = (ignore) => ({ stacks: { "conf*": { drift: { ignore } } } });
    const first = await openApp({ clock, config: config([{ path: "size", reason: "autoscaled" }]) });
    const { see } = await deployed("configured", first);
    expect((await see({ size: 2 })).status).toBe("clean");
    const file = refreshOf(web(), { "x_y.web": { size: 2 } });
    expect((await driftOf(await openApp({ clock, data: first.data }), "configured").record(file)).status).toBe("clean");
    expect(
      (await driftOf(await openApp({ clock, data: first.data, config: config([]) }), "configured").record(file)).status,
    ).toBe("drifted");
  });
});

test("a check that finds nothing new costs a few hundred bytes, however much is muted", async () => {
  const stored = Object.fromEntries(
    Array.from({ length: 200 }, (_, i) => [`aws_db_instance.r${i}`, { id: `${i}`, tags: null }]),
  );
  const observed = Object.fromEntries(Object.keys(stored).map((address) => [address, { tags: {} }]));
  const drift = driftOf(app, "quiet");
  const size = () => app.core.db.$client.prepare("select sum(length(sealed)) from parts").pluck().get();
  await drift.record(refreshOf(stored, observed));
  const before = size();
  for (let round = 0; round < 10; round++) {
    const latest_restorable_time = round < 5 ? undefined : `${round}`;
    await drift.record(refreshOf(stored, { ...observed, "aws_db_instance.r7": { tags: {}, latest_restorable_time } }));
  }
  expect((size() - before) / 10).toBeLessThan(400);
  expect(await drift.checks()).toMatchObject([{ count: 11 }]);
  expect((await drift.result()).muted.find((each) => each.class === "volatile").after).toBe("9");
});
