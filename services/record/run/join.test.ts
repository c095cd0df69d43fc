import { expect, test } from "vitest";
import { dumpProjections, openApp } from "../../../test/harness.ts";
import { stateOf } from "../../../test/states.ts";
import { readCurrentState, writeState } from "../backend.ts";
import { acquireLock, releaseLock } from "../locks.ts";
import { abandonSilentRuns } from "./abandon.ts";
import { recordEntry } from "./record.ts";

const [A, B] = ["a", "b"].map((digit) => digit.repeat(16));
const stack = "prod";

const planOf = (...names) => {
  const change = (name) => ({
    address: `aws_vpc.${name}`,
    type: "aws_vpc",
    change: { actions: ["create"], after: {} },
  });
  return Buffer.from(JSON.stringify({ format_version: "1.2", resource_changes: names.map(change) }));
};
const stateWith = (serial, ...names) =>
  Buffer.from(stateOf(Object.fromEntries(names.map((name) => [`aws_vpc.${name}`, { id: name }])), { serial }));
const applied = (name) => ({
  kind: "steps",
  steps: [
    {
      type: "resource.applied",
      address: `aws_vpc.${name}`,
      data: { evidence: "stream", action: "create", outcome: "succeeded" },
    },
  ],
});

async function open() {
  const clock = { now: Date.parse("2026-03-03") };
  const app = await openApp({ clock: () => clock.now });
  const { core } = app;
  const send = (run, entry, file, name = "ci") =>
    recordEntry(core, { name, role: "deployer" }, { stack, run }, entry, file);
  const timeline = () => core.history.timeline(core.history.stack(stack));
  return {
    ...app,
    clock,
    send,
    async prepare(run, plan, locks = true) {
      await send(run, { kind: "start", source: "run", claims: {} });
      await send(run, { kind: "plan" }, plan);
      await send(run, { kind: "applying", host: "runner", locks });
    },
    lock: (id, who = "ci@runner") =>
      acquireLock(core, stack, "ci", { id, who, operation: "OperationTypeApply", info: "", version: "" }),
    unlock: (id, forced = false) => releaseLock(core, stack, "ci", { id, forced }),
    put: (bytes, lockId) => writeState(core, { stack, actor: "ci", bytes, lockId }),
    /** For each state, the run that it belongs to, or else its deployment's source. */
    writers: () =>
      timeline()
        .statesAfter(0)
        .map(({ deployment: id }) => ([A, B].includes(id) ? id : timeline().deployment(id).source)),
    outcome: (run) => timeline().deployment(run).outcome,
    events: async () => (await app.client.call("GET /stacks/{stack}/events", { params: { stack } })).events,
  };
}

test("a write that overtakes its run's proof and steps still joins it, and no step is logged twice", async () => {
  const it = await open();
  await it.prepare(A, planOf("a", "b"));
  await it.lock("mine");
  await Promise.all([it.put(stateWith(1, "a"), "mine"), it.send(A, { kind: "began" })]);
  await it.put(stateWith(2, "a", "b"), "mine");
  await it.unlock("mine");
  await it.send(A, applied("a"));
  await it.send(A, { kind: "finish", outcome: "succeeded" });
  expect(it.writers()).toEqual([A, A]);
  const steps = (await it.events()).filter(({ type }) => type === "resource.applied");
  expect(steps.map(({ address, data }) => `${address} ${data.evidence}`)).toEqual([
    "aws_vpc.a stream",
    "aws_vpc.b state",
  ]);
});

test("of two runs with one plan on one machine, the write goes to the one that got the lock", async () => {
  const it = await open();
  for (const run of [A, B]) await it.prepare(run, planOf("a"));
  await it.lock("second");
  await it.send(B, { kind: "began" });
  await it.put(stateWith(1, "a"), "second");
  expect(it.writers()).toEqual([B]);
});

test("the same user's unrecorded apply of the same change is not captured by a run that waits for the lock", async () => {
  const it = await open();
  await it.prepare(A, planOf("a"));
  await it.lock("theirs");
  await it.put(stateWith(1, "a"), "theirs");
  expect(it.writers()).toEqual(["backend"]);
});

test("a lock that is taken after the run gave up its own is not the run's", async () => {
  const it = await open();
  await it.prepare(A, planOf("a"));
  await it.lock("mine");
  await it.send(A, { kind: "began" });
  await it.unlock("mine");
  await it.lock("theirs");
  await it.put(stateWith(1, "a"), "theirs");
  expect(it.writers()).toEqual(["backend"]);
});

test("with no step or no lock to prove it by, a write with a change that was not planned is not the run's", async () => {
  const silent = await open();
  await silent.prepare(A, planOf());
  await silent.lock("theirs");
  await silent.put(stateWith(1, "other"), "theirs");

  const lockless = await open();
  await lockless.prepare(A, planOf("a"), false);
  await lockless.send(A, { kind: "began" });
  await lockless.put(stateWith(1, "a"));
  await lockless.put(stateWith(2, "a", "other"));
  expect([silent.writers(), lockless.writers()]).toEqual([["backend"], [A, "backend"]]);
});

test("every entry can be sent twice, and a rebuild gives the same rows", async () => {
  const [once, twice] = [await open(), await open()];
  const entries = [
    [{ kind: "start", source: "run", claims: {}, elsewhere: true }, stateWith(1, "old")],
    [{ kind: "plan" }, planOf("a")],
    [{ kind: "approval", approved: true, method: "asked" }],
    [applied("a")],
    [{ kind: "transcript" }, Buffer.from("{}\n")],
    [{ kind: "state" }, stateWith(2, "old", "a")],
    [{ kind: "finish", outcome: "succeeded" }],
  ];
  for (const entry of entries) for (const it of [once, twice, twice]) await it.send(A, ...entry);
  for (const entry of entries) await twice.send(A, ...entry);
  const types = async (it) => (await it.events()).map(({ type }) => type);
  expect(await types(twice)).toEqual(await types(once));
  expect(twice.writers()).toEqual(["import", A]);

  await twice.prepare(B, planOf("b"));
  const rows = await dumpProjections(twice.core);
  await twice.core.history.rebuild();
  expect(await dumpProjections(twice.core)).toEqual(rows);
});

test("a silent run is ended after a day, and its spool still goes into its own place", async () => {
  const it = await open();
  await it.send(A, { kind: "start", source: "run", claims: {} });
  await abandonSilentRuns(it.core);
  expect(it.outcome(A)).toBe("running");
  it.clock.now += 25 * 3600_000;
  await abandonSilentRuns(it.core);
  expect(it.outcome(A)).toBe("interrupted");

  await it.send(B, { kind: "start", source: "run", claims: {} });
  await it.send(B, { kind: "state" }, stateWith(2, "a", "b"));
  await it.send(A, { kind: "state" }, stateWith(1, "a"));
  await it.send(A, { kind: "finish", outcome: "succeeded" });
  expect([it.outcome(A), it.writers()]).toEqual(["succeeded", [A, B]]);
  expect(await readCurrentState(it.core, stack)).toEqual(stateWith(2, "a", "b"));
});

test("breaking a run's lock ends the run", async () => {
  const it = await open();
  await it.prepare(A, planOf("a"));
  await it.lock("mine");
  await it.send(A, { kind: "began" });
  await it.unlock("mine", true);
  expect(it.outcome(A)).toBe("interrupted");
});

test("a run takes entries only from its own token, and an engine's state only under its lock", async () => {
  const it = await open();
  await it.send(A, { kind: "start", source: "engine", claims: {} });
  await expect(it.send(A, { kind: "finish", outcome: "failed" }, undefined, "other")).rejects.toMatchObject({
    kind: "forbidden",
  });
  await expect(it.send(A, { kind: "state" }, stateWith(1, "a"))).rejects.toThrow("does not hold");
  await expect(it.send(B, { kind: "began" })).rejects.toMatchObject({ kind: "not-found" });
});
