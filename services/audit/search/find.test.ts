import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { eachLeaf, formatPath } from "../../../model/path.ts";
import { exampleFolder, openApp, story } from "../../../test/harness.ts";
import { marking, stateOf } from "../../../test/states.ts";
import { localClient } from "../../api/local-client.ts";
import { lifetimes, searchPaths } from "../tables.ts";

const ENCRYPTED = JSON.stringify({
  serial: 9,
  lineage: "test",
  meta: {},
  encrypted_data: "AAAA",
  encryption_version: "v0",
});

async function appWith(stacks) {
  const clock = { now: 0 };
  const app = await openApp({ clock: () => clock.now });
  for (const [stack, states] of Object.entries(stacks)) {
    for (const [index, state] of states.entries()) {
      clock.now = Date.UTC(2026, 2, index + 1, 12);
      await app.write(stack, typeof state === "string" ? state : stateOf(state, { serial: index + 1 }));
    }
  }
  const find = (query) => app.client.call("GET /find", { query });
  const spans = async (query) => (await find(query)).resources.map((r) => `${r.stack} ${r.address} ${r.from}-${r.to}`);
  return { ...app, find, spans, clock };
}

describe("on a small fleet", async () => {
  const web = (more) => ({ id: "i-1", ip: "10.0.0.1", tags: { Env: "prod", "a.b=c": "x=y" }, ...more });
  const app = await appWith({
    a: [
      { "aws_instance.web": web() },
      { "aws_instance.web": web({ ip: "10.0.0.2" }) },
      { "aws_instance.web": web() },
      { "aws_instance.app": web() },
      { "aws_instance.app": web({ size: 2 }) },
    ],
    b: [
      { "aws_eip.x[0]": { id: "e", arn: "arn:e", addresses: ["10.0.0.1"], version: "1.1" } },
      stateOf({
        "aws_security_group.g": { ingress: [{ port: 443 }, { port: 22, open: true, key: null }], text: "22", big: 7 },
      }).replace(":7", ":9007199254740993"),
    ],
  });

  it("gives the stretches in which a value held, ending one at a move", async () => {
    expect(await app.spans({ where: "ip=10.0.0.1", ever: true })).toEqual([
      "a aws_instance.app 4-5",
      "a aws_instance.web 1-1",
      "a aws_instance.web 3-3",
    ]);
    expect(await app.spans({ where: "ip=10.0.0.1" })).toEqual(["a aws_instance.app 4-5"]);
    expect(await app.spans({ where: ["ip=10.0.0.1", "size=2"], ever: true })).toEqual(["a aws_instance.app 5-5"]);
  });

  it("searches at a time or in a period, and says which", async () => {
    expect(await app.spans({ value: "10.0.0.1", at: "2026-03-02" })).toEqual([
      "a aws_instance.web 1-1",
      "b aws_eip.x[0] 1-1",
    ]);
    expect(await app.find({ at: "2026-03-01T12:30+01:00" })).toMatchObject({
      instant: "2026-03-01T11:30:00.000Z",
      resources: [],
    });
    expect(await app.spans({ where: "ip=10.0.0.1", since: "2026-03-03", until: "2026-03-03" })).toEqual([
      "a aws_instance.web 3-3",
    ]);
    expect(await app.spans({ stack: "a", at: "2" })).toEqual(["a aws_instance.web 1-3"]);
  });

  it.each([
    ...[
      "ingress[*].port=22",
      "ingress.port=22",
      "ingress.1.port=22",
      "ingress[1].port = 22",
      "ingress=22",
      "*=22.0",
      "text=22",
      'text="22"',
      "ingress.open=true",
      "ingress.key=null",
      "big=9007199254740993",
      "version=1.1",
    ].map((where) => [where, 1]),
    ...["ingress[0].port=22", 'ingress.port="22"', "port=22", "big=9007199254740992", "version=1.10"].map((where) => [
      where,
      0,
    ]),
    ['tags["a.b=c"]=x=y', 2],
  ])("reads %s as people mean it", async (where, count) =>
    expect(await app.spans({ where, ever: true })).toHaveLength(count),
  );

  it("finds by id, tag, type and address", async () => {
    expect(await app.spans({ id: "arn:e", ever: true })).toEqual(["b aws_eip.x[0] 1-1"]);
    expect(await app.spans({ address: "aws_eip.x", ever: true })).toEqual(["b aws_eip.x[0] 1-1"]);
    expect(await app.spans({ tag: "Env=prod", address: "*.web", ever: true })).toEqual(["a aws_instance.web 1-3"]);
    expect(await app.spans({ type: "aws_sec*" })).toEqual(["b aws_security_group.g 2-2"]);
  });

  it("gives the same results in pages of one, while the clock moves", async () => {
    const query = { value: "10.0.0.1", since: "10 days ago" };
    const { resources } = await app.find(query);
    const paged = [];
    for (let page = { next: undefined }; paged.length === 0 || page.next; app.clock.now += 30 * 864e5) {
      page = await app.find({ ...query, limit: 1, cursor: page.next });
      paged.push(...page.resources);
    }
    expect(resources).toHaveLength(4);
    expect(paged).toEqual(resources);
  });

  it("keeps to the caller's stacks", async () => {
    const client = localClient(app.core, { name: "b", role: "reader", stacks: ["b"] });
    const { resources } = await client.call("GET /find", { query: { value: "10.0.0.1", ever: true } });
    expect(resources.map(({ stack }) => stack)).toEqual(["b"]);
    await expect(client.call("GET /find", { query: { stack: ["a"] } })).rejects.toThrow("limited to other stacks");
  });

  it.each([
    [{ where: "ip" }, "PATH=VALUE"],
    [{ where: "ip!=1" }, "equality"],
    [{ at: "now", ever: true }, "not both"],
    [{ at: "3" }, "name one stack"],
    [{ at: "03/04/2026" }, "ambiguous"],
    [{ stack: "c" }, "no stack named c"],
    [{ cursor: "x" }, "cursor"],
  ])("refuses %j", (query, message) => expect(app.find(query)).rejects.toThrow(message));

  it("is rebuilt exactly", async () => {
    const rows = () => [lifetimes, searchPaths].map((table) => app.core.db.select().from(table).all());
    const before = rows();
    await app.client.call("POST /rebuild");
    expect(before[0].length).toBeGreaterThan(10);
    expect(rows()).toEqual(before);
  });
});

it("stops finding a value once it is recognised as a secret", async () => {
  const secret = "CANARY-4f9a1c77e2";
  const copies = {
    "x_a.copy": { note: secret, wrapped: `a ${secret}`, map: { [secret]: "on" } },
    "x_a.pin": { pin: 1234 },
  };
  const app = await appWith({ s: [copies] });
  const guesses = [
    { value: secret },
    { value: `a ${secret}` },
    { where: `map.${secret}=on` },
    { where: "pin=1234" },
    { value: "1234" },
  ];
  for (const guess of guesses) expect(await app.spans(guess)).toHaveLength(1);
  await app.write(
    "s",
    stateOf({ "x_a.pin": { pin: 5678, $instance: marking("pin") }, "x_a.db": { password: secret } }),
  );
  for (const guess of [...guesses, { value: "5678" }]) expect(await app.spans({ ...guess, ever: true })).toEqual([]);
  const changes = (path) => app.client.call("GET /changes", { query: { path } });
  expect((await changes(`map.${secret}`)).changes).toEqual([]);
  app.core.db.$client.pragma("wal_checkpoint(TRUNCATE)");
  expect(app.core.db.$client.serialize().includes(secret)).toBe(false);
});

it("reports a stack as not searched for a time before its record", async () => {
  const app = await appWith({ s: [{ "x_a.a": { v: 1 } }] });
  const gap = [{ stack: "s", reason: "no state is recorded by then" }];
  expect((await app.find({ at: "2026-03-01" })).notSearched).toEqual(gap);
  expect((await app.find({ until: "2026-02-28" })).notSearched).toEqual(gap);
  expect((await app.client.call("GET /changes", { query: { until: "2026-02-28" } })).notSearched).toEqual(gap);
  for (const query of [{}, { ever: true }, { at: "2026-03-01 12:00" }, { until: "2026-03-01" }])
    expect((await app.find(query)).notSearched).toEqual([]);
});

it("reports encrypted states as not searched", async () => {
  const app = await appWith({ s: [{ "x_a.a": { v: 1 } }, ENCRYPTED] });
  const gap = [{ stack: "s", reason: expect.stringContaining("encrypted") }];
  expect(await app.find({ where: "v=1" })).toMatchObject({ resources: [], notSearched: gap });
  expect(await app.find({ where: "v=2", ever: true })).toMatchObject({ resources: [], notSearched: gap });
  expect(await app.find({ where: "v=1", at: "2026-03-02" })).toMatchObject({
    resources: [{ from: 1, to: 1 }],
    notSearched: [],
  });
  expect((await app.client.call("GET /changes")).notSearched).toEqual(gap);
  expect(await (await app.client.raw("GET /find", { query: { format: "csv" } })).text()).toMatch(/\r\ns,+.*encrypted/);
});

/** What reading every redacted state gives: for each `PATH=VALUE`, the addresses and deployments that have it. */
async function scan(client, stack, deployments) {
  const held = new Map();
  for (let at = 1; at <= deployments; at++) {
    for (const { address, attributes } of (
      await client.call("GET /stacks/{stack}/state", { params: { stack }, query: { at } })
    ).resources) {
      eachLeaf(attributes, (value, path) => {
        const where = `${formatPath(path)}=${JSON.stringify(value)}`;
        if (path.at(-1) !== "$secret") held.set(where, [...(held.get(where) ?? []), `${address}@${at}`]);
      });
    }
  }
  return held;
}

async function searched(client, stack, where) {
  const { resources } = await client.call("GET /find", { query: { stack, where, ever: true } });
  return resources
    .flatMap(({ address, from, to }) => Array.from({ length: to - from + 1 }, (_, i) => `${address}@${from + i}`))
    .sort();
}

it("agrees with a scan of the example history, and finds none of its secrets", async () => {
  const [app, folder] = [await openApp(), exampleFolder()];
  await app.import("shop", folder);
  const held = await scan(app.client, "shop", story().deployments.length);
  expect(held.size).toBeGreaterThan(500);
  // A path also names what lies inside it, which only matters for an empty value.
  for (const [where, expected] of held) {
    if (!/=(?:null|\[\]|\{\}|"")$/.test(where))
      expect(await searched(app.client, "shop", where), where).toEqual(expected.sort());
  }
  const canaries = new Set(readFileSync(join(folder, "15/state.tfstate"), "utf8").match(/CANARY-[\w-]+/g));
  expect(canaries.size).toBeGreaterThan(3);
  for (const value of canaries)
    expect((await app.client.call("GET /find", { query: { value, ever: true } })).resources).toEqual([]);
});

it("agrees with a scan of random histories, with moves, marks and labelled secrets", async () => {
  const app = await openApp();
  const fields = { id: ["i1", "i2", "i3"], name: ["PASSWORD", "plain"], value: ["a", "b"], pin: [1, 2, ""] };
  const resource = fc.record(
    {
      ...Object.fromEntries(Object.entries(fields).map(([name, all]) => [name, fc.constantFrom(...all)])),
      $instance: fc.constantFrom(undefined, undefined, undefined, marking("pin")),
    },
    { requiredKeys: ["id"], noNullPrototype: true },
  );
  const histories = fc.array(fc.dictionary(fc.constantFrom("x_a.a", "x_a.b", "x_a.c"), resource), {
    minLength: 1,
    maxLength: 6,
  });
  let run = 0;
  const agrees = fc.asyncProperty(histories, async (states) => {
    const stack = `s${run++}`;
    for (const [serial, state] of states.entries()) await app.write(stack, stateOf(state, { serial }));
    const held = await scan(app.client, stack, states.length);
    for (const where of Object.entries(fields).flatMap(([name, all]) =>
      all.map((value) => `${name}=${JSON.stringify(value)}`),
    )) {
      expect(await searched(app.client, stack, where), where).toEqual((held.get(where) ?? []).sort());
    }
  });
  await fc.assert(agrees, { seed: 6, numRuns: 40 });
});
