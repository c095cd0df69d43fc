// Past each stated limit the answer is a clear refusal, from a server with little memory.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { truncateSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { beforeAll, expect, test, vi } from "vitest";
import { folderWith, openApp, serve, statetape } from "./harness.ts";
import { stateOf } from "./states.ts";

const LITTLE_MEMORY = { NODE_OPTIONS: "--max-old-space-size=128" };

let server;
beforeAll(async () => {
  server = await serve({ env: LITTLE_MEMORY });
});

async function send(method, path, body, headers) {
  const outgoing = request(server.url + path, {
    method,
    agent: false,
    headers: { authorization: `Bearer ${server.token}`, ...headers },
  });
  outgoing.on("error", () => {}).write(body);
  if (!headers) outgoing.end();
  const [reply] = await once(outgoing, "response");
  const { error } = await json(reply);
  outgoing.destroy();
  return `${reply.statusCode} ${error?.message}`;
}

test.each([
  ["a state's size", ["POST", "/tf/s", "{", { "content-length": 501e6 }], /^413 .*limit of 500 MB/],
  ["an import's size", ["POST", "/api/v1/stacks/s/files", "{", { "content-length": 501e6 }], /^413 .*limit of 500 MB/],
  ["a JSON body of unstated length", ["POST", "/api/v1/tokens", " ".repeat(17e6), {}], /^413 .*limit of 16 MB/],
  ["a lock's size", ["LOCK", "/tf/s", " ".repeat(70_000), {}], /^413 /],
  [
    "a state's nesting",
    ["POST", "/tf/s", stateOf({ "a_b.x": { deep: 0 } }).replace('"deep":0', `"deep":${"[".repeat(2e7)}`)],
    /^400 .*200 levels/,
  ],
  ["a JSON body's nesting", ["POST", "/api/v1/tokens", "[".repeat(7e6) + "]".repeat(7e6)], /^400 .*200 levels/],
  [
    "a plan's nesting",
    [
      "POST",
      "/api/v1/stacks/s/drift/record",
      `{"format_version":"1.2","errored":${"[".repeat(2e7) + "]".repeat(2e7)}}`,
    ],
    /^400 .*200 levels/,
  ],
  ["a stream's nesting", ["POST", "/api/v1/stacks/s/files", `{"@level":${"[".repeat(2e7)}`], /^400 .*200 levels/],
  ["a stack's name", ["POST", `/tf/${"s".repeat(201)}`, stateOf({})], /^400 .*200/],
  ["a page's size", ["GET", "/api/v1/stacks?limit=5001", ""], /^400 .*5000/],
])("%s", async (_, call, refusal) => {
  expect(await send(...call)).toMatch(refusal);
  expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
});

test("a state of 100 MB is taken, and its next version costs about what changed", { timeout: 300_000 }, async () => {
  const app = await openApp();
  const blobs = Array.from({ length: 2000 }, (_, i) => [
    `a_b.x[${i}]`,
    { size: "small", blob: randomBytes(25_000).toString("hex") },
  ]);
  const first = stateOf(Object.fromEntries(blobs));
  const second = first.replace(/("index_key":1000,.*?)"small"/, '$1"large"');
  const stored = async (state) => {
    await app.write("s", state);
    await app.core.history.settle("s");
    return (
      app.core.db.$client.pragma("page_count", { simple: true }) *
      app.core.db.$client.pragma("page_size", { simple: true })
    );
  };
  const [before, after] = [await stored(first), await stored(second)];
  expect([first.length > 100e6, before > 50e6]).toEqual([true, true]);
  expect(after - before).toBeLessThan(50_000);
  const { changes } = await app.client.call("GET /stacks/{stack}/diff", {
    params: { stack: "s" },
    query: { from: "1" },
  });
  expect(changes).toMatchObject([{ address: "a_b.x[1000]", attributes: [{ path: "size", after: "large" }] }]);
  expect((await (await app.client.send("/tf/s", { method: "GET" })).text()) === second).toBe(true);
});

test("an import is refused before a large file is read, or decompressed whole", async () => {
  // Each repeats a small part to 10 GB.
  const zstdBlock = Buffer.from([0x02, 0x00, 0x10, 0x20]);
  const cwd = folderWith({
    "plain.tfstate": "{",
    "gzip.tfstate": Buffer.concat(Array(10_000).fill(gzipSync(Buffer.alloc(1e6, " ")))),
    "zstd.tfstate": Buffer.concat([
      Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x50]),
      ...Array(80_000).fill(zstdBlock),
    ]),
  });
  truncateSync(join(cwd, "plain.tfstate"), 501e6);
  for (const name of ["plain", "gzip", "zstd"]) {
    const { stderr } = await statetape(["import", "s", `${name}.tfstate`], {
      cwd,
      env: { ...server.env, ...LITTLE_MEMORY },
    });
    expect(stderr).toMatch(new RegExp(`^error: ${name}.tfstate: .*larger than the limit of 500 MB`));
  }
});

test("the configured limit is that of one deployment, not of an import", async () => {
  const padded = (serial) => stateOf({ "a_b.x": { serial } }, { serial }).padEnd(1e6);
  const plan = '{"format_version":"1.2","resource_changes":[]}';
  const cwd = folderWith({
    "config.json": { maxFileMegabytes: 1 },
    ...Object.fromEntries([1, 2, 3].map((serial) => [`states/${serial}.tfstate`, padded(serial)])),
    "run/4.tfstate": padded(4),
    "run/plan.json": plan,
  });
  const bring = (path) => statetape(["--config", "config.json", "import", "s", path], { cwd });
  expect((await bring("states")).stdout).toContain("Added 3 deployments");
  expect((await bring("run")).stderr).toContain("run/plan.json: together they are larger than the limit of 1 MB");
});

test("requests under way, which never hold up the state backend", async () => {
  const headers = { authorization: `Bearer ${server.token}`, expect: "100-continue", "content-length": 2 };
  const stalled = Array.from({ length: 200 }, () =>
    request(`${server.url}/api/v1/tokens`, { method: "POST", agent: false, headers }).on("error", () => {}),
  );
  await Promise.all(stalled.map((outgoing) => once(outgoing, "continue")));
  expect(await send("GET", "/api/v1/stacks", "")).toMatch(/^429 .*200 requests under way/);
  expect(await send("POST", "/tf/s", stateOf({}))).toMatch(/^200/);
  for (const outgoing of stalled) outgoing.destroy();
  await vi.waitFor(async () => expect(await send("GET", "/api/v1/stacks", "")).toMatch(/^200/), { timeout: 30_000 });
});

test("a page of large changes ends early, and the next goes on from there", async () => {
  const { client, write } = await openApp();
  for (let serial = 1; serial <= 12; serial++)
    await write("s", stateOf({ "a_b.x": { text: `${serial}`.padEnd(2e6, ".") } }, { serial }));
  for (const [operation, input] of [
    ["GET /stacks/{stack}/history", { params: { stack: "s" }, query: { address: "a_b.x" } }],
    ["GET /changes", {}],
  ]) {
    expect((await client.call(operation, input)).changes.length).toBeLessThan(10);
    const { changes } = await client.all(operation, "changes", input);
    const told = changes.map(({ deployment, attributes: [{ before }] }) => [
      deployment,
      Number.parseInt(before, 10) || 0,
    ]);
    expect(told).toEqual(Array.from({ length: 12 }, (_, i) => [12 - i, 11 - i]));
  }
});
