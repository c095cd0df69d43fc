import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { dumpProjections, folderWith, openApp } from "../../test/harness.ts";
import { marking, stateOf } from "../../test/states.ts";
import { settings } from "../log/tables.ts";
import { Pacer } from "../pacer.ts";
import { Following } from "./following.ts";
import { revisionsFollower } from "./revisions-follower.ts";
import { reportSecrets } from "./secrets.ts";
import { progress } from "./tables.ts";

const address = fc.constantFrom("a_b.x", "a_b.y", "a_b.z[0]", "a_b.z[1]", 'a_b.k["a.b"]');
const attributes = fc.record({
  n: fc.nat(2),
  tags: fc.dictionary(fc.constantFrom("a", "b.c"), fc.nat(2), { noNullPrototype: true }),
  password: fc.constantFrom("first-Secret-1", "second-Secret-2"),
});
const edit = fc.tuple(fc.constantFrom("set", "set", "delete", "move"), address, address, attributes);
const edits = fc.array(fc.array(edit, { maxLength: 3 }), { minLength: 1, maxLength: 10 });

/** The resources after each deployment. An id stays with a resource when it moves. */
function versionsOf(deployments) {
  let [resources, ids] = [{}, 0];
  return deployments.map((list) => {
    resources = { ...resources };
    for (const [kind, at, to, values] of list) {
      const old = resources[at];
      if (kind === "set") resources[at] = { id: old?.id ?? `id-${++ids}`, ...values };
      else if (old && (kind === "delete" || !resources[to])) {
        delete resources[at];
        if (kind === "move") resources[to] = old;
      }
    }
    return resources;
  });
}

test("whatever order history arrives in, its answers match the states, and a rebuild changes no row", async () => {
  const app = await openApp();
  let stacks = 0;
  await fc.assert(
    fc.asyncProperty(edits, fc.nat(), async (deployments, cut) => {
      const stack = `s${++stacks}`;
      const get = (what, query) => app.client.call(`GET /stacks/{stack}/${what}`, { params: { stack }, query });
      const versions = versionsOf(deployments);
      const texts = versions.map((resources, index) => stateOf(resources, { serial: index + 1 }));
      const live = cut % texts.length;
      for (const text of texts.slice(live)) await app.write(stack, text);
      await get("state");
      if (live > 0) await app.import(stack, folderWith({ ...texts.slice(0, live) }));

      for (const [index, resources] of versions.entries()) {
        const at = `${index + 1}`;
        const shown = (await get("state", { at })).resources;
        expect(Object.fromEntries(shown.map(({ address, attributes }) => [address, attributes.n]))).toEqual(
          Object.fromEntries(Object.entries(resources).map(([address, { n }]) => [address, n])),
        );
        for (const [address, { id, n }] of Object.entries(resources)) {
          const blamed = (await get("blame", { address, at })).attributes.find(({ path }) => path === "n");
          expect(blamed.value).toBe(n);
          // The plain reading: walk back while this address, or else this id, still has the value.
          let [since, name, known] = [index, address, id];
          for (; since > 0; since--) {
            const [older, newer] = [versions[since - 1], versions[since]];
            const from = older[name]
              ? name
              : Object.keys(older).find((other) => older[other].id === known && !newer[other]);
            if (older[from]?.n !== n) break;
            [name, known] = [from, older[from].id];
          }
          expect(blamed.deployment).toBe(since + 1);
        }
      }
    }),
    { seed: 7, numRuns: 60 },
  );
  const live = await dumpProjections(app.core);
  await app.client.call("POST /rebuild");
  expect(await dumpProjections(app.core)).toEqual(live);
  expect(live.revisions.length).toBeGreaterThan(100);
});

test("folds that pause at every step, crash, race and meet earlier history leave the rows of a rebuild", async () => {
  const app = await openApp();
  const { history } = app.core;
  const hasty = Object.defineProperty(new Pacer(), "due", { value: true });
  // Who steps, which follower, how often, and whether it has lost its memory first.
  const turn = fc.tuple(fc.nat(1), fc.nat(1), fc.nat(40), fc.constantFrom(false, false, true));
  const turns = fc.array(turn, { minLength: 4, maxLength: 12 });
  let [stacks, pauses] = [0, 0];
  await fc.assert(
    fc.asyncProperty(edits, turns, turns, async (deployments, early, late) => {
      const stack = `s${++stacks}`;
      const [first, ...rest] = versionsOf(deployments).map((resources, index) =>
        stateOf(resources, { serial: index + 1 }),
      );
      const processes = [new Following(history), new Following(history)];
      const take = ([who, follower, steps, crashed]) => {
        if (crashed) processes[who] = new Following(history);
        for (let step = 0; step < steps; step++)
          processes[who].advance(stack, history.folds.followers[follower], hasty);
        pauses += app.core.db
          .select()
          .from(progress)
          .all()
          .filter(({ attempt }) => attempt).length;
      };
      for (const text of [...rest, stateOf({ "a_b.last": { n: 1 } }, { serial: 99 })]) await app.write(stack, text);
      early.forEach(take);
      if (stacks % 2) await app.import(stack, folderWith({ first }));
      late.forEach(take);
      await history.settle(stack);
    }),
    { seed: 8, numRuns: 40 },
  );
  const live = await dumpProjections(app.core);
  await app.client.call("POST /rebuild");
  expect(await dumpProjections(app.core)).toEqual(live);
  expect(pauses).toBeGreaterThan(200);
});

test.each([
  ["before", 1],
  ["after", 4],
])("a map's key that is known as a secret %s it changes is never on disk, and is blamed rightly", async (_, known) => {
  const app = await openApp();
  const secret = "Zq8-canary-Xw41";
  const maps = [{ a: 1 }, { a: 1, [secret]: 1 }, { a: 2, [secret]: 1 }, { a: 2, [secret]: 1 }];
  for (const [index, users] of maps.entries()) {
    const serial = index + 1;
    const holder = serial >= known && { "a_b.holder": { password: secret } };
    await app.write("s", stateOf({ ...holder, "a_b.x": { id: "1", users } }, { serial }));
  }
  const { attributes } = await app.client.call("GET /stacks/{stack}/blame", {
    params: { stack: "s" },
    query: { address: "a_b.x" },
  });
  const live = await dumpProjections(app.core);
  for (const file of readdirSync(app.data))
    expect(readFileSync(join(app.data, file)).includes(secret), file).toBe(false);
  expect(attributes.map(({ path, deployment }) => [path, deployment])).toEqual([
    ["id", 1],
    [expect.stringMatching(/^users\["\(secret \w+\)"\]$/), 2],
    ["users.a", 3],
  ]);
  await app.client.call("POST /rebuild");
  expect(await dumpProjections(app.core)).toEqual(live);
});

test("a mark that is reported after any step of a fold hides the copies of an earlier value", async () => {
  const { core, client, write } = await openApp();
  const hasty = Object.defineProperty(new Pacer(), "due", { value: true });
  const secret = "Zq8-canary-Xw41";
  for (let steps = 0; steps < 16; steps++) {
    const stack = `s${steps}`;
    await write(stack, stateOf({ "a_b.x": { id: "1", note: secret }, "a_b.y": { id: "2", copy: secret } }));
    for (let step = 0; step < steps; step++) core.history.following.advance(stack, revisionsFollower, hasty);
    await core.log.write(stack, "tester", (draft) =>
      reportSecrets(core.db, draft, { values: [], marks: [["a_b.x", "note"]] }),
    );
    const { resources } = await client.call("GET /stacks/{stack}/state", { params: { stack } });
    expect(resources[1].attributes.copy, stack).toHaveProperty("$secret");
  }
});

test("a reported mark starts no fold again if its resource is new, or the states have it too", async () => {
  const { core, write } = await openApp();
  await write("s", stateOf({ "a_b.x": { id: "1", note: "n", $instance: marking("note") } }));
  await core.history.settle("s");
  const marks = ["a_b.x", "a_b.new"].map((address) => [address, "note"]);
  await core.log.write("s", "tester", (draft) => reportSecrets(core.db, draft, { values: [], marks }));
  expect(core.history.following.isBehind(core.history.stack("s"), revisionsFollower)).toBe(false);
});

test.each(["a_b.x", "a_b.moved"])(
  "a mark that %s gains late hides the copies of all its earlier values",
  async (at) => {
    const app = await openApp();
    const notes = ["Xq81-first-Zk29", "Lm47-second-Pw03", "Rt65-third-Vb18"];
    for (const [serial, note] of notes.entries())
      await app.write("s", stateOf({ "a_b.x": { id: "1", note }, "a_b.copy": { text: `is ${note}` } }, { serial }));
    const first = async () =>
      JSON.stringify(
        await app.client.call("GET /stacks/{stack}/state", { params: { stack: "s" }, query: { at: "1" } }),
      );
    expect(await first()).toContain(`is ${notes[0]}`);
    await app.write("s", stateOf({ [at]: { id: "1", note: notes[2], $instance: marking("note") } }, { serial: 4 }));
    expect(await first()).not.toContain(notes[0]);
  },
);

test("projections that other code made are rebuilt at the start", async () => {
  const app = await openApp();
  await app.write("s", stateOf({ "a_b.x": { id: "1" } }));
  const live = await dumpProjections(app.core);
  for (const table of app.core.history.tables()) app.core.db.delete(table).run();
  app.core.db.update(settings).set({ value: "older" }).run();
  await app.core.close();
  expect(await dumpProjections((await openApp({ data: app.data })).core)).toEqual(live);
});

test("lists are paged without a gap or a repeat", async () => {
  const app = await openApp();
  for (let serial = 1; serial <= 5; serial++)
    await app.write(
      "s",
      stateOf(Object.fromEntries([0, 1, 2, 3, 4].map((i) => [`a_b.x[${i}]`, { serial }])), { serial }),
    );
  for (const [what, list, query] of [
    ["state", "resources"],
    ["events", "events"],
    ["deployments", "deployments"],
    ["diff", "changes", { from: "1" }],
    ["history", "changes", { address: "a_b.x[2]" }],
  ]) {
    const page = (more) =>
      app.client.call(`GET /stacks/{stack}/${what}`, { params: { stack: "s" }, query: { ...query, ...more } });
    const pages = [await page({ limit: 2 })];
    while (pages.at(-1).next) pages.push(await page({ limit: 2, cursor: pages.at(-1).next }));
    expect(pages.length).toBeGreaterThan(2);
    expect(pages.flatMap((each) => each[list])).toEqual((await page())[list]);
  }
});

test("look-ups by identity, slot, address and digest use their indexes", async () => {
  const { core } = await openApp();
  const planOf = (from) => core.db.$client.prepare(`explain query plan select * from ${from}`).get().detail;
  expect(planOf("revisions where stream = 1 and identity = 1 and position < 9 order by position desc")).toContain(
    "revisions_by_identity",
  );
  expect(planOf("revisions where stream = 1 and slot = 1 and position <= 9 order by position desc")).toContain(
    "revisions_by_slot",
  );
  expect(planOf("slots where stream = 1 and address = 'a'")).toContain("slots_by_address");
  expect(planOf("states where stream = 1 and digest = 'a'")).toContain("states_by_digest");
  expect(planOf("deployments where stream = 1 and number <= 9 order by number desc")).toContain(
    "deployments_by_number",
  );
});
