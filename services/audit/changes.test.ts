import { beforeAll, expect, it } from "vitest";
import { exampleFolder, openApp } from "../../test/harness.ts";
import { stateOf } from "../../test/states.ts";
import { localClient } from "../api/local-client.ts";
import { importRuns } from "../record/import/importer.ts";

const app = await openApp();
const day = (number) => Date.UTC(2026, 2, number, 12);
const changes = async (query, client = app.client) =>
  (await client.call("GET /changes", { query })).changes.map(
    (c) => `${c.stack}#${c.deployment} ${c.action} ${c.address}`,
  );
const deployments = async (query) =>
  (await app.client.call("GET /deployments", { query })).deployments.map((d) => `${d.stack}#${d.number}`);

beforeAll(async () => {
  const deploy = (stack, actor, serial, resources, more) => {
    const files = [{ name: "state", kind: "state", bytes: Buffer.from(stateOf(resources, { serial })) }];
    return importRuns(app.core, stack, actor, [
      { files, started: day(serial), finished: day(serial), approximate: false, ...more },
    ]);
  };
  await deploy("a", "ci", 1, { "x_vm.a": { id: "1", size: 1 }, "x_disk.d": { id: "2" } });
  await deploy("b", "ci", 1, { "x_vm.b": { id: "3" } });
  await deploy(
    "b",
    "ops",
    2,
    { "x_vm.b": { id: "3", size: -1, tags: { Name: "=cmd|' /c calc'!A0,\n" } } },
    { outcome: "failed" },
  );
  await deploy("a", "ci", 3, { "x_vm.moved": { id: "1", size: 2 } }, { claims: { who: "dev", commit: "abc123def" } });
});

it("lists changes across stacks, newest first", async () => {
  expect(await changes({})).toEqual([
    "a#2 move x_vm.moved",
    "a#2 delete x_disk.d",
    "b#2 update x_vm.b",
    "a#1 create x_vm.a",
    "a#1 create x_disk.d",
    "b#1 create x_vm.b",
  ]);
  expect(await changes({}, localClient(app.core, { name: "b", role: "reader", stacks: ["b"] }))).toHaveLength(2);
});

it("filters changes", async () => {
  expect(await changes({ since: "2026-03-02", until: "2026-03-02" })).toEqual(["b#2 update x_vm.b"]);
  expect(await changes({ actor: "ops" })).toEqual(["b#2 update x_vm.b"]);
  expect(await changes({ actor: "dev", action: ["delete", "create"] })).toEqual(["a#2 delete x_disk.d"]);
  expect(await changes({ type: "x_disk" })).toHaveLength(2);
  expect(await changes({ address: "x_vm.a" })).toEqual(["a#2 move x_vm.moved", "a#1 create x_vm.a"]);
  const { changes: tagged } = await app.client.call("GET /changes", { query: { path: "tags.*" } });
  expect(tagged.map(({ attributes }) => attributes.map(({ path }) => path))).toEqual([["tags.Name"]]);
});

it("filters deployments", async () => {
  expect(await deployments({})).toEqual(["a#2", "b#2", "a#1", "b#1"]);
  expect(await deployments({ commit: "ABC1" })).toEqual(["a#2"]);
  expect(await deployments({ outcome: "failed" })).toEqual(["b#2"]);
  expect(await deployments({ actor: "ci", until: "2026-03-01" })).toEqual(["a#1", "b#1"]);
});

it("exports CSV that a spreadsheet will not run", async () => {
  const csv = await (await app.client.raw("GET /changes", { query: { actor: "ops", format: "csv" } })).text();
  expect(csv).toContain(",size,null,-1,\r\n");
  expect(csv).toContain(`,tags.Name,null,"'=cmd|' /c calc'!A0,\n",\r\n`);
});

it.each([
  ["GET /changes", "changes", 7],
  ["GET /deployments", "deployments", 1],
  ["GET /stacks/{stack}/events", "events", 50],
])("gives the same from %s in one page, in many, and as JSON Lines", async (operation, list, limit) => {
  await app.import("shop", exampleFolder());
  const ask = (query) => app.client.raw(operation, { params: { stack: "shop" }, query });
  const whole = (await (await ask({ limit: 5000 })).json())[list];
  const paged = [];
  for (let page = {}; paged.length === 0 || page.next; paged.push(...page[list]))
    page = await (await ask({ limit, cursor: page.next })).json();
  const lines = (await (await ask({ limit, format: "jsonl" })).text()).trimEnd().split("\n");
  expect(whole.length).toBeGreaterThan(limit * 2);
  expect(paged).toEqual(whole);
  expect(lines.map((line) => JSON.parse(line))).toEqual(whole);
  expect(lines.join()).not.toContain("CANARY");
});

it("merges timelines that are longer than one batch and share their times", async () => {
  const fixed = await openApp({ clock: () => day(1) });
  for (let serial = 1; serial <= 40; serial++)
    for (const stack of ["a", "b"]) await fixed.write(stack, stateOf({ "x_a.a": { serial } }, { serial }));
  const first = await fixed.client.call("GET /deployments", { query: { limit: 35 } });
  const rest = await fixed.client.call("GET /deployments", { query: { cursor: first.next } });
  const countdown = Array.from({ length: 40 }, (_, index) => 40 - index);
  expect([...first.deployments, ...rest.deployments].map(({ number }) => number)).toEqual([...countdown, ...countdown]);
});
