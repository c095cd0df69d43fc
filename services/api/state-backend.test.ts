import { hash } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { openApp } from "../../test/harness.ts";
import { stateOf } from "../../test/states.ts";

let [app, token, stacks] = [undefined, undefined, 0];
beforeAll(async () => {
  app = await openApp({ config: { maxFileMegabytes: 1 } });
  token = await app.token("deployer", undefined, "ci");
});

const state = (serial, more) => stateOf({ "a_b.x": { id: "1", serial } }, { serial, ...more });

function backend() {
  const stack = `stack-${++stacks}`;
  const send = (method, body, { query = "", headers, as = token } = {}) =>
    app.request(`/tf/${stack}${query}`, {
      method,
      body,
      headers: { authorization: `Basic ${btoa(`anyone:${as}`)}`, ...headers },
    });
  const status = async (...args) => (await send(...args)).status;
  const info = (ID) => JSON.stringify({ ID, Operation: "OperationTypeApply", Who: "kim@laptop" });
  const call = (operation, input) => app.client.call(operation, { params: { stack }, ...input });
  return {
    stack,
    send,
    status,
    call,
    lock: (id) => status("LOCK", info(id)),
    unlock: (id) => status("UNLOCK", info(id)),
    post: (body, id) => status("POST", body, { query: id && `?ID=${id}` }),
    current: async () => (await send("GET")).text(),
    raw: async (at) =>
      (await app.client.raw("GET /stacks/{stack}/state/raw", { params: { stack }, query: { at } })).text(),
    events: async (type) => (await call("GET /stacks/{stack}/events", { query: { type } })).events,
    deployments: async () => (await call("GET /stacks/{stack}/deployments")).deployments,
  };
}

test("all the writes under one lock are one deployment, and a lock with no write is none", async () => {
  const b = backend();
  expect(await b.status("GET")).toBe(404);
  expect([await b.lock("plan"), await b.unlock("plan")]).toEqual([200, 200]);
  expect([await b.lock("a"), await b.post(state(1), "a"), await b.post(state(2), "a"), await b.unlock("a")]).toEqual([
    200, 200, 200, 200,
  ]);
  expect(await b.post(state(3))).toBe(200);
  expect(await b.deployments()).toMatchObject([
    { number: 1, serial: 2, actor: "ci", outcome: "recorded", claims: { who: "kim@laptop" } },
    { number: 2, serial: 3, outcome: "recorded" },
  ]);
  const [partial] = await b.events("state.written");
  expect(
    (await b.call("GET /stacks/{stack}/state", { query: { at: `v${partial.version}` } })).resources[0].attributes
      .serial,
  ).toBe(1);
});

test("a held lock is described to the next caller, and repeats succeed", async () => {
  const b = backend();
  await b.lock("a");
  const refusal = await b.send("LOCK", '{"ID":"b"}');
  expect(refusal.status).toBe(423);
  expect(await refusal.json()).toMatchObject({
    ID: "a",
    Who: "kim@laptop",
    Created: expect.stringMatching(/^\d{4}-.*Z$/),
  });
  expect([
    await b.lock("a"),
    await b.post(state(1), "a"),
    await b.post(state(1), "a"),
    await b.unlock("a"),
    await b.unlock("a"),
  ]).toEqual([200, 200, 200, 200, 200]);
  expect(await b.events("state.written")).toHaveLength(1);
  expect(await b.events("lock")).toHaveLength(2);
});

test("a client that locks with an id alone unlocks with it, and that is not forced", async () => {
  const b = backend();
  await b.status("LOCK", '{"ID":"a"}');
  await b.status("POST", state(1), { query: "?ID=a" });
  await b.status("UNLOCK", '{"ID":"a"}');
  expect(await b.events("lock.released")).toMatchObject([{ data: { forced: false } }]);
  expect(await b.events("deployment.finished")).toMatchObject([{ data: { outcome: "recorded" } }]);
});

test("a forced unlock is compared by id only, and logged with both parties", async () => {
  const b = backend();
  const as = await app.token("deployer", undefined, "oncall");
  await b.lock("a");
  expect(await b.status("UNLOCK", '{"ID":"b"}', { as })).toBe(409);
  expect(await b.status("UNLOCK", undefined, { as })).toBe(200);
  await b.lock("c");
  expect(await b.status("UNLOCK", '{"ID":"c","Operation":"","Who":""}')).toBe(200);
  expect(await b.events("lock.released")).toMatchObject([
    { actor: "oncall", data: { holder: "ci", forced: true } },
    { actor: "ci", data: { forced: true } },
  ]);
});

test("a write without the lock is refused, kept, and can be restored", async () => {
  const b = backend();
  await b.post(state(1));
  await b.lock("a");
  expect([await b.post(state(2), "b"), await b.post(state(3)), await b.post(state(3))]).toEqual([409, 409, 409]);
  expect(await b.current()).toBe(state(1));
  const refused = await b.events("state.refused");
  expect(refused).toHaveLength(2);
  const at = `v${refused[0].version}`;
  expect([await b.raw(at), await b.raw(`v${refused[1].version}`)]).toEqual([state(2), state(3)]);
  await expect(b.call("POST /stacks/{stack}/restore", { body: { at } })).rejects.toThrow("locked by ci");
  await b.unlock("a");
  expect(await b.call("POST /stacks/{stack}/restore", { body: { at } })).toMatchObject({ deployment: 2 });
  expect(await b.current()).toBe(state(2));
});

test("a writer whose lock was broken is heard until another takes the lock", async () => {
  const b = backend();
  await b.lock("a");
  await b.status("UNLOCK");
  expect(await b.post(state(1), "a")).toBe(200);
  await b.lock("b");
  await b.unlock("b");
  expect(await b.post(state(2), "a")).toBe(409);
});

test("the holder may write any serial and lineage, and earlier history stays", async () => {
  const b = backend();
  for (const [index, body] of [
    state(9),
    state(9, { outputs: { a: { value: 1 } } }),
    state(1, { lineage: "other" }),
  ].entries()) {
    expect([await b.lock(`${index}`), await b.post(body, `${index}`), await b.unlock(`${index}`)]).toEqual([
      200, 200, 200,
    ]);
    expect(await b.current()).toBe(body);
  }
  expect((await b.events("state.written")).map(({ data }) => data.previousLineage)).toEqual([
    undefined,
    undefined,
    "test",
  ]);
  expect(await b.deployments()).toHaveLength(3);
  expect(await b.raw("1")).toBe(state(9));
});

test("an integer above 2^53 is seen to change, and keeps its digits", async () => {
  const b = backend();
  const digits = ["9007199254740992", "9007199254740993"];
  for (const each of digits) await b.post(stateOf({ "a_b.x": { n: "N" } }).replace('"N"', each));
  const diff = await app.client.raw("GET /stacks/{stack}/diff", { params: { stack: b.stack }, query: { from: "1" } });
  expect(await diff.text()).toContain(`[{"path":"n","before":${digits[0]},"after":${digits[1]}}]`);
  expect(await b.current()).toContain(digits[1]);
});

test("an empty, cut-off, corrupted or oversized body leaves the last good state", async () => {
  const b = backend();
  await b.post(state(1));
  expect([await b.post(""), await b.post(state(2).slice(0, -10)), await b.post("{}"), await b.post("null")]).toEqual([
    400, 400, 400, 400,
  ]);
  expect(await b.status("POST", state(2), { headers: { "content-md5": hash("md5", "other", "base64") } })).toBe(400);
  expect(await b.post(state(2) + " ".repeat(1e6))).toBe(413);
  expect(await b.status("DELETE")).toBe(405);
  expect(await b.current()).toBe(state(1));
});

test("an encrypted state comes back whole, and is never taken for an empty one", async () => {
  const b = backend();
  const encrypted = '{"serial":2,"lineage":"test","meta":{},"encrypted_data":"AAAA","encryption_version":"v0"}';
  await b.post(state(1));
  await b.post(encrypted);
  expect(await b.current()).toBe(encrypted);
  await expect(b.call("GET /stacks/{stack}/state")).rejects.toThrow("opaque");
  await expect(b.call("GET /stacks/{stack}/diff", { query: { from: "1", to: "2" } })).rejects.toThrow("opaque");
  const body = { policies: [{ name: "aws/no-open-ssh" }], stacks: [b.stack] };
  expect((await app.client.call("POST /replays", { body })).findings).toMatchObject([
    { verdict: "unknown", message: "cannot evaluate: the state is encrypted", from: 2 },
  ]);
  await b.post(state(3));
  expect((await b.deployments()).map(({ opaque, resources, changes }) => [opaque, resources, changes])).toEqual([
    [false, 1, { create: 1 }],
    [true, undefined, {}],
    [false, 1, { update: 1 }],
  ]);
});

test("the backend needs a deployer's token for that stack", async () => {
  const b = backend();
  const statuses = [
    "wrong",
    await app.token("reader"),
    await app.token("deployer", ["other-*"]),
    await app.token("deployer", ["stack-*"]),
  ];
  expect(await Promise.all(statuses.map((as) => b.status("GET", undefined, { as })))).toEqual([401, 403, 403, 404]);
});
