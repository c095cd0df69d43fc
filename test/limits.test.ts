// Past each stated limit the answer is a clear refusal, from a server with little memory.
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { beforeAll, expect, test, vi } from "vitest";
import { serve } from "./harness.ts";
import { stateOf } from "./states.ts";

let server;
beforeAll(async () => {
  server = await serve({ env: { NODE_OPTIONS: "--max-old-space-size=128" } });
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
  ["a page's size", ["GET", "/api/v1/stacks?limit=5001", ""], /^400 .*5000/],
])("%s", async (_, call, refusal) => {
  expect(await send(...call)).toMatch(refusal);
  expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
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
