import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { UNKNOWN } from "../../model/value.ts";
import { openEngine } from "../../test/engine.ts";
import { Custom } from "../providers/custom.ts";
import { ProviderError } from "../providers/provider.ts";
import { all, interpolate, secret } from "./engine.entry.ts";

const actions = ({ steps }) => steps.map(({ address, action }) => `${action} ${address}`);
const addresses = async (engine) =>
  (await engine.state()).resources.map(({ address, deposed }) => address + (deposed ? " (deposed)" : ""));
const family =
  (parent = {}, options = {}) =>
  (thing) =>
    thing("child", { parent: thing("parent", parent, options).id });
const failing =
  (...calls) =>
  async (call) => {
    if (calls.includes(call)) throw new Error("the cloud says no");
  };

describe("the engine", () => {
  it("previews, creates in order, then finds nothing to do, and destroys in reverse", async () => {
    const engine = await openEngine();
    const preview = await engine.preview(family());
    expect(preview.changes).toEqual({ create: 2, update: 0, delete: 0, replace: 0 });
    expect(preview.steps[1].attributes).toContainEqual({ path: "parent", before: null, after: { $unknown: true } });
    expect([engine.cloud.calls, engine.core.history.stackNames()]).toEqual([[], []]);

    expect(await engine.up(family())).toMatchObject({ status: "succeeded", deployment: 1 });
    expect(engine.cloud.calls).toEqual(["create parent", "create child"]);
    const own = (await engine.events()).filter(({ address }) => address === "thing.child").map(({ type }) => type);
    expect(own).toEqual(["resource.registered", "resource.diffed", "engine.intended", "resource.applied"]);

    expect((await engine.up(family())).status).toBe("unchanged");
    await engine.destroy(family());
    expect(engine.cloud.calls).toEqual(["delete child", "delete parent"]);
    expect([await addresses(engine), (await engine.deployments()).length]).toEqual([[], 2]);
  });

  it("takes independent steps at once", async () => {
    const engine = await openEngine();
    const waiting = [];
    engine.cloud.before = () => new Promise((resolve) => waiting.push(resolve) === 3 && waiting.map((go) => go()));
    expect((await engine.up((thing) => [..."abc"].map((name) => thing(name)))).status).toBe("succeeded");
  });

  it("puts right what was changed or deleted by hand, unless told not to look", async () => {
    const engine = await openEngine();
    const program = (thing) => [thing("a"), thing("b")];
    await engine.up(program);
    engine.cloud.named("a").size = 9;
    engine.cloud.things.delete(engine.cloud.named("b").id);
    expect((await engine.up(program, { refresh: false })).status).toBe("unchanged");
    expect(actions(await engine.up(program))).toEqual(["update thing.a", "create thing.b"]);
    expect([engine.cloud.named("a").size, engine.cloud.things.size]).toEqual([1, 2]);
  });

  it("refreshes the state and touches nothing", async () => {
    const engine = await openEngine();
    await engine.up((thing) => [thing("a"), thing("b")]);
    engine.cloud.named("a").size = 9;
    engine.cloud.things.delete(engine.cloud.named("b").id);
    expect((await engine.refresh()).drift.map(({ action }) => action)).toEqual(["update", "delete"]);
    expect((await engine.state()).resources).toMatchObject([{ attributes: { size: 9 } }]);
    expect([engine.cloud.calls, (await engine.refresh()).status]).toEqual([[], "unchanged"]);
  });

  it("does not believe that everything has gone", async () => {
    const engine = await openEngine();
    const program = (thing) => [..."abc"].map((name) => thing(name));
    await engine.up(program);
    engine.cloud.things.clear();
    for (const operation of ["up", "refresh", "destroy"])
      expect(await engine[operation](program)).toMatchObject({
        status: "refused",
        errors: [expect.stringContaining("3 of 3")],
      });
    expect((await engine.up(program, { acceptMissing: true })).changes.create).toBe(3);
  });

  it("believes the absence of what an interrupted run was deleting", async () => {
    const engine = await openEngine();
    await engine.up((thing) => [..."abc"].map((name) => thing(name)));
    engine.cloud.before = () => Promise.reject(Object.assign(new Error(), { code: "ECONNRESET" }));
    expect((await engine.destroy()).status).toBe("failed");
    engine.cloud.things.clear();
    expect([(await engine.destroy()).status, (await engine.state()).resources]).toEqual(["succeeded", []]);
  });

  it("does not offer to adopt an interrupted replacement beside the object that it replaces", async () => {
    const engine = await openEngine();
    const program = (thing) => thing("a", { name: "new" }, { createBeforeDestroy: true });
    await engine.up((thing) => thing("a"));
    engine.cloud.before = () => Promise.reject(Object.assign(new Error(), { code: "ECONNRESET" }));
    await engine.up(program);
    engine.cloud.before = async () => {};
    expect((await engine.up(program)).errors).toEqual([expect.stringContaining("delete that by hand")]);
    expect((await engine.up(program, { settle: ["thing.a"] })).status).toBe("succeeded");
  });

  it.each(["destroy", "refresh"])("does not %s a stack that does not exist", async (operation) => {
    await expect((await openEngine())[operation]()).rejects.toThrow("there is no stack named s");
  });

  it("keeps what succeeded, and skips only what depends on a failure", async () => {
    const engine = await openEngine();
    const program = (thing) => [family()(thing), thing("other")];
    engine.cloud.before = failing("create parent");
    expect(await engine.up(program)).toMatchObject({ status: "failed", errors: ["thing.parent: the cloud says no"] });
    expect(await addresses(engine)).toEqual(["thing.other"]);
    engine.cloud.before = failing();
    expect(await engine.up(program)).toMatchObject({ status: "succeeded", changes: { create: 2 }, interrupted: [] });
  });

  it("holds the lock, and finishes only the steps under way when interrupted", async () => {
    const engine = await openEngine();
    const stop = new AbortController();
    let rival;
    engine.cloud.before = async () => {
      rival = await engine.up().catch((error) => error.message);
      stop.abort();
    };
    expect((await engine.up(family(), { signal: stop.signal })).status).toBe("interrupted");
    expect([rival, await addresses(engine)]).toEqual([expect.stringContaining("locked by tester"), ["thing.parent"]]);
  });

  it("records a run that is not approved, and changes nothing", async () => {
    const engine = await openEngine();
    const observer = { onDeclared() {}, onProgress() {}, onProposal() {}, confirm: async () => false };
    expect((await engine.up(family(), { automatic: false, observer })).status).toBe("declined");
    expect([engine.cloud.calls, (await engine.deployments())[0].outcome]).toEqual([[], "blocked"]);
  });
});

describe("replacing and deleting", () => {
  it("deletes first by default, dependants before what they use", async () => {
    const engine = await openEngine();
    const program = (zone) => (thing) => {
      const { id } = thing("parent", { zone });
      thing("child", { parent: id, zone: id });
    };
    await engine.up(program("a"));
    expect((await engine.up(program("b"))).steps[0].reason).toBe("zone cannot change in place");
    expect(engine.cloud.calls).toEqual(["delete child", "delete parent", "create parent", "create child"]);
  });

  it("creates first on request, and deletes the old object on a later run if it has to", async () => {
    const engine = await openEngine();
    const program = (name) => family({ name }, { createBeforeDestroy: true });
    await engine.up(program("old"));
    engine.cloud.before = failing("delete old");
    await engine.up(program("new"));
    expect(engine.cloud.calls).toEqual(["create new", "update child", "delete old"]);
    expect(await addresses(engine)).toEqual(["thing.child", "thing.parent", "thing.parent (deposed)"]);
    engine.cloud.before = failing();
    await engine.up(program("new"));
    expect([engine.cloud.calls, await addresses(engine)]).toEqual([["delete old"], ["thing.child", "thing.parent"]]);
  });

  it("does not replace when an unknown input turns out the same", async () => {
    const engine = await openEngine();
    const program = (zone) => (thing) => thing("b", { zone: thing("a", { zone }).id.apply((id) => id.slice(0, 2)) });
    await engine.up(program("x"));
    expect(actions(await engine.up(program("y")))).toEqual(["replace thing.a", "replace thing.b"]);
    expect([...engine.cloud.things.values()].map(({ name }) => name).sort()).toEqual(["a", "b"]);
    expect((await engine.up(program("y"))).status).toBe("unchanged");
  });

  it("deletes an object after its user has let go, and before another takes its name", async () => {
    const engine = await openEngine();
    await engine.up((thing) => [family()(thing), thing("x", { name: "shared" })]);
    expect((await engine.up((thing) => [thing("child"), thing("y", { name: "shared" })])).errors).toEqual([]);
    expect(engine.cloud.calls.filter((call) => call.endsWith("shared"))).toEqual(["delete shared", "create shared"]);
  });

  it("replaces what a failed creation left tainted", async () => {
    const engine = await openEngine();
    const program = (thing) => thing("b", { parent: thing("a").id });
    // Only a plugin can answer with both an object and an error.
    const { apply } = Custom.prototype;
    const spy = vi.spyOn(Custom.prototype, "apply").mockImplementationOnce(async function (...args) {
      const { attributes } = (await apply.apply(this, args)).instance;
      return { instance: { attributes: { ...attributes, key: UNKNOWN } }, error: new ProviderError("never ready") };
    });
    expect(await engine.up(program)).toMatchObject({ status: "failed", errors: ["thing.a: never ready"] });
    spy.mockRestore();
    expect((await engine.state()).resources).toMatchObject([{ tainted: true, attributes: { id: "id-1" } }]);
    expect(await engine.up(program)).toMatchObject({ status: "succeeded", interrupted: [] });
    expect([engine.cloud.calls, (await engine.state()).resources[0].tainted]).toEqual([
      ["delete a", "create a", "create b"],
      undefined,
    ]);
  });

  it("does not look with its own settings for what a module's provider made, until it is declared", async () => {
    const engine = await openEngine();
    await engine.up((thing) => thing("a"));
    const state = await engine.rawState();
    Object.assign(state.resources[0], { module: "module.m", provider: `module.m.${state.resources[0].provider}` });
    await engine.write("s", JSON.stringify(state));
    await expect(engine.destroy()).rejects.toThrow(/configured in module\.m/);
    await engine.up((thing) => thing("a", {}, { renamedFrom: "module.m.thing.a" }));
    await engine.destroy();
    expect(engine.cloud.calls).toEqual(["delete a"]);
  });

  it("protects a resource, even once it has left the program", async () => {
    const engine = await openEngine();
    await engine.up((thing) => thing("a", {}, { protect: true }));
    await expect(engine.up()).rejects.toThrow("thing.a: it is protected, and would be deleted");
    await expect(engine.destroy()).rejects.toThrow("it is protected");
    await expect(engine.up((thing) => thing("a", { zone: "b" }))).rejects.toThrow("would be replaced");
    expect((await engine.up((thing) => thing("a"))).bookkeeping).toEqual(["thing.a"]);
    expect((await engine.up()).changes.delete).toBe(1);
  });

  it("leaves a retained resource in the cloud", async () => {
    const engine = await openEngine();
    await engine.up((thing) => thing("a", {}, { retain: true }));
    expect(actions(await engine.up())).toEqual(["forget thing.a"]);
    expect([engine.cloud.things.size, await addresses(engine)]).toEqual([1, []]);
  });

  it("converges from any program to any other, with the state and the cloud in step", async () => {
    const node = fc.record({ parent: fc.nat(5), pinned: fc.boolean(), zone: fc.nat(1), first: fc.boolean() });
    const programs = fc.array(fc.array(fc.option(node, { freq: 4 }), { minLength: 5, maxLength: 5 }), {
      minLength: 2,
      maxLength: 3,
    });
    const engine = await openEngine();
    // Here names may repeat and parents may vanish: only the engine's own order is in question.
    const { thing } = engine.cloud.provider.resources;
    thing.delete = ({ id }) => expect(engine.cloud.things.delete(id)).toBe(true);
    thing.create = (wanted) => {
      expect(wanted.parent === null || engine.cloud.things.has(wanted.parent)).toBe(true);
      const made = { ...wanted, id: `id-${++engine.cloud.made}` };
      return engine.cloud.things.set(made.id, made).get(made.id);
    };
    const declare = (nodes, backwards) => (thing) => {
      const made = [];
      for (const [index, each] of nodes.entries()) {
        const parent = made[each?.parent]?.id;
        const inputs = each && { parent, zone: each.pinned ? parent : `zone-${each.zone}` };
        made.push(each && thing(`t[${backwards ? 4 - index : index}]`, inputs, { createBeforeDestroy: each.first }));
      }
    };
    const holds = async (sequence) => {
      for (const [round, nodes] of sequence.entries()) {
        expect((await engine.up(declare(nodes, round === 2))).errors).toEqual([]);
        expect((await engine.up(declare(nodes, round === 2))).status).toBe("unchanged");
        const ids = (await engine.state()).resources.map(({ attributes }) => attributes.id);
        expect(ids.sort()).toEqual([...engine.cloud.things.keys()].sort());
      }
    };
    await fc.assert(fc.asyncProperty(programs, holds), { seed: 8, numRuns: 40 });
  });
});

describe("options", () => {
  it("ignores the changes that it is told to, and no others", async () => {
    const engine = await openEngine();
    const program = (team) => (thing) => thing("a", { tags: { team } }, { ignoreChanges: ["size", "tags.owner"] });
    await engine.up(program("x"));
    Object.assign(engine.cloud.named("a"), { size: 7, tags: { team: "x", owner: "ops" } });
    expect((await engine.up(program("x"))).status).toBe("unchanged");
    await engine.up(program("y"));
    expect(engine.cloud.named("a")).toMatchObject({ size: 7, tags: { team: "y", owner: "ops" } });
  });

  it("renames without recreating, and history follows", async () => {
    const engine = await openEngine();
    await engine.up((thing) => thing("a"));
    const program = (thing) => thing('b["k"]', { name: "a" }, { renamedFrom: "a" });
    expect((await engine.up(program)).steps).toMatchObject([{ action: "move", movedFrom: "thing.a" }]);
    expect([engine.cloud.calls, await addresses(engine), (await engine.up(program)).status]).toEqual([
      [],
      ['thing.b["k"]'],
      "unchanged",
    ]);
    expect((await engine.deployments()).find(({ number }) => number === 2).changes).toEqual({ move: 1 });
  });

  it("imports by id, and refuses an id that is missing or an object that it would destroy", async () => {
    const engine = await openEngine();
    engine.cloud.things.set("x", { id: "x", name: "a", size: 5 });
    await expect(engine.up((thing) => thing("a", {}, { import: "y" }))).rejects.toThrow("no object with the id");
    await expect(engine.up((thing) => thing("b", {}, { import: "x" }))).rejects.toThrow("would have to be replaced");
    expect((await engine.up((thing) => thing("a", {}, { import: "x" }))).steps).toMatchObject([
      { importing: true, action: "update" },
    ]);
    expect(engine.cloud.calls).toEqual(["update a"]);
  });

  it("adopts on every run what exists, and creates what does not", async () => {
    const engine = await openEngine();
    const program = (thing) => thing("a", {}, { adopt: "x" });
    await engine.up(program);
    expect(engine.cloud.calls).toEqual(["create a"]);
    engine.cloud.things = new Map([["x", { id: "x", name: "a", size: 1 }]]);
    await engine.up(program);
    expect([engine.cloud.calls, (await engine.state()).resources[0].attributes.id]).toEqual([[], "x"]);
    await engine.up((thing) => thing("b", { name: "a" }, { adopt: "x" }));
    expect([engine.cloud.calls, await addresses(engine)]).toEqual([[], ["thing.b"]]);
  });

  it("adopts by an id that is only known during the run", async () => {
    const engine = await openEngine();
    engine.cloud.things.set("id-1-twin", { id: "id-1-twin", name: "b", size: 1 });
    await engine.up((thing) => thing("b", {}, { adopt: interpolate`${thing("a").id}-twin` }));
    expect([engine.cloud.calls, await addresses(engine)]).toEqual([["create a"], ["thing.a", "thing.b"]]);
  });
});

describe("programs", () => {
  it("gives up on a transform that never returns, once, and releases the lock", async () => {
    const engine = await openEngine();
    const loop = vi.fn(() => {
      for (;;);
    });
    const program = (thing) => {
      const { name } = thing("a");
      for (const other of "bcd") thing(other, { zone: name.apply(loop) });
    };
    await expect(engine.up(program)).rejects.toThrow("thing.b: a function in .apply(…) did not return");
    expect([loop.mock.calls.length, (await engine.up((thing) => thing("a"))).status]).toEqual([1, "succeeded"]);
  }, 60_000);

  it("treats null and undefined as not set, and copies inputs as they are declared", async () => {
    const engine = await openEngine();
    await engine.up((thing) => {
      const tags = { kept: 1, a: null, b: undefined };
      thing("a", { size: null, zone: undefined, tags });
      tags.kept = 2;
    });
    expect(engine.cloud.named("a")).toEqual(expect.objectContaining({ size: 1, zone: null, tags: { kept: "1" } }));
  });

  it("keeps secrets marked through outputs, and out of all that is shown", async () => {
    const engine = await openEngine();
    const program = (thing, { output }) => {
      const reversed = thing("a").key.apply((key) => [...key].reverse().join(""));
      const b = thing("b", { tags: { derived: reversed, pin: secret(4711), plain: "visible" } });
      output(
        "both",
        all([b.tags.pin, b.name]).apply((parts) => parts.join()),
      );
      output("plain", b.tags.plain);
    };
    const results = [await engine.preview(program), await engine.up(program)];
    engine.cloud.named("b").tags = {};
    engine.cloud.before = async () => Promise.reject(new Error("4711 and 1-yek-detareneg are wrong"));
    results.push(await engine.up(program));
    expect(results[2].errors).toHaveLength(1);
    const first = await engine.client.call("GET /stacks/{stack}/state", { params: { stack: "s" }, query: { at: "1" } });
    expect(JSON.stringify([results, first, await engine.events()])).not.toMatch(/\b4711\b|yek-detareneg|generated-key/);
    expect(first.outputs).toEqual({ both: { $secret: expect.any(String) }, plain: "visible" });
    expect(first.resources[1].attributes.tags.plain).toBe("visible");
  });

  it("keeps short and numeric secrets out of errors", async () => {
    const engine = await openEngine();
    engine.cloud.before = async () => Promise.reject(new Error('got "a+b" and 73, not 730'));
    const { errors } = await engine.up((thing) => thing("a", { zone: secret("a+b"), size: secret(73) }));
    expect(errors).toEqual(['thing.a: got "…" and …, not 730']);
  });

  it.each([
    ["throws", () => JSON.parse("{"), /, line \d+: Expected property name/],
    ["puts an output in a plain template", (thing) => `${thing("b").id}`, /has no value yet/],
    ["spreads an output", (thing) => ({ ...thing("b").tags }), /has no value yet/],
    ["declares a name twice", (thing) => [thing("b"), thing("b")], /thing\.b: it is declared twice/],
    ["gives a bad name", (thing) => thing("b.c"), /cannot name a resource/],
    ["misspells an attribute", (thing) => thing("b", { szie: 1 }), /thing\.b: szie: .*did you mean size/],
    [
      "misspells an output",
      (thing) => thing("c", { zone: thing("b").nmae }),
      /thing\.b has no nmae; did you mean name/,
    ],
    ["misspells an option", (thing) => thing("b", {}, { protcet: true }), /protcet/],
    ["breaks a constraint", (thing) => thing("b", { size: 101 }), /size: it must be at most 100/],
    ["forgets an await", (thing) => thing("b", { zone: Promise.resolve("x") }), /zone: a Promise is not a value/],
    [
      "declares inside a transform",
      (thing) => thing("c", { zone: thing("b").name.apply(() => thing("d")) }),
      /inside \.apply/,
    ],
    [
      "has a cycle",
      (thing) => thing("c", { zone: thing("b", {}, { dependsOn: ["thing.c"] }).id }),
      /thing\.b → thing\.c → thing\.b/,
    ],
  ])("deletes nothing when it %s", async (_, program, message) => {
    const engine = await openEngine();
    await engine.up((thing) => thing("a"));
    await expect(engine.up(program)).rejects.toThrow(message);
    expect([engine.cloud.calls, (await engine.up((thing) => thing("a"))).status]).toEqual([[], "unchanged"]);
  });

  it("deletes nothing when it is still declaring after it has returned", async () => {
    const engine = await openEngine();
    await engine.up((thing) => thing("a"));
    const unawaited = (thing) => {
      engine.cloud.provider.resources.thing.read = (current) => thing("a") && current;
    };
    await expect(engine.up(unawaited)).rejects.toThrow("after the program returned");
    expect(engine.cloud.calls).toEqual([]);
  });

  it("writes the state once, however many steps there are", async () => {
    const engine = await openEngine();
    await engine.up((thing) => Array.from({ length: 40 }, (_, index) => thing(`a[${index}]`)));
    expect((await engine.events()).filter(({ type }) => type === "state.written")).toHaveLength(1);
    expect((await engine.rawState()).resources[0].instances.map(({ index_key }) => index_key)).toEqual([
      ...Array(40).keys(),
    ]);
  });
});
