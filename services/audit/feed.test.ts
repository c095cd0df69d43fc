import { expect, it } from "vitest";
import { folderWith, openApp, statetape } from "../../test/harness.ts";
import { stateOf } from "../../test/states.ts";
import { revokeTokens } from "../access/tokens.ts";

async function listen(app, token, query = "", headers = {}) {
  const response = await app.request(`/api/v1/feed?${query}`, { token, headers });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const queue = [];
  const next = async () => {
    while (queue.length === 0) {
      const { done, value } = await reader.read();
      if (done) return undefined;
      queue.push(...value.split("\n\n").filter((message) => message.includes("data: ")));
    }
    const fields = Object.fromEntries(
      queue
        .shift()
        .split("\n")
        .map((line) => line.split(/: (.*)/, 2)),
    );
    return { ...fields, ...JSON.parse(fields.data) };
  };
  expect(await next()).toMatchObject({ event: "ready" });
  return { next, close: () => reader.cancel() };
}

const state = (serial) => stateOf({ "x_a.a": { serial } }, { serial });

it("sends new events of the caller's stacks, and resumes after any of them", async () => {
  const app = await openApp();
  const token = await app.token("reader", ["a*"]);
  await app.write("a1", state(1));
  const feed = await listen(app, token, "type=state");
  await app.write("b", state(1));
  await app.write("a1", state(2));
  const first = await feed.next();
  expect(first).toMatchObject({ stack: "a1", type: "state.written", deployment: 2 });
  await feed.close();

  await app.write("a2", state(1));
  const resumed = await listen(app, token, "", { "last-event-id": first.id });
  expect(await resumed.next()).toMatchObject({ stack: "a1", version: first.version + 1 });
  expect(await resumed.next()).toMatchObject({ stack: "a2", version: 1 });
  await resumed.close();

  const replayed = await listen(app, token, "after=start");
  expect(await replayed.next()).toMatchObject({ stack: "a1", version: 1 });
  await replayed.close();
  expect((await app.request("/api/v1/feed?after=17", { token })).status).toBe(400);
  expect((await app.request("/api/v1/feed?stack=b", { token })).status).toBe(403);
});

it("sees what another process writes, and ends at shutdown", async () => {
  const app = await openApp();
  const feed = await listen(app, await app.token("reader"), "type=state");
  await statetape(["--data", app.data, "import", "other", folderWith({ "a.tfstate": state(1) })]);
  expect(await feed.next()).toMatchObject({ stack: "other", type: "state.written" });
  app.core.stopping.abort();
  expect(await feed.next()).toBeUndefined();
});

it("sends nothing more to a revoked token", async () => {
  const app = await openApp();
  const feed = await listen(app, await app.token("reader"));
  await revokeTokens(app.core, "tester", "reader");
  await app.write("a", state(1));
  expect(await feed.next()).toMatchObject({ event: "refused", kind: "unauthenticated" });
  expect(await feed.next()).toBeUndefined();
});
