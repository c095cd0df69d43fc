import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { folderWith, openApp } from "../../test/harness.ts";
import { planOf } from "../../test/plans.ts";
import { driftOf, refreshOf } from "../../test/refresh.ts";
import { stateOf } from "../../test/states.ts";
import { localClient } from "../api/local-client.ts";

let [app, now, stacks] = [undefined, Date.parse("2026-03-01"), 0];
beforeAll(async () => {
  app = await openApp({ clock: () => (now += 2000) });
});
const record = (file) => driftOf(app, `stack-${++stacks}`).record(file);
const paths = ({ findings }) =>
  findings.flatMap(({ address, attributes }) => attributes.map(({ path }) => `${address} ${path}`));

describe("plans", () => {
  const stored = { "x_y.a": { id: "1", tags: null, size: 1 }, "x_y.b": { id: "2" } };
  const normalPlan = (observed, actions) => {
    const entries = refreshOf(stored, Object.fromEntries(Object.keys(actions).map((address) => [address, {}])));
    for (const { address, change } of entries.resource_drift) change.actions = [actions[address]];
    return refreshOf(stored, observed, { resource_changes: entries.resource_drift });
  };

  test("no drift, or only null against empty, is clean", async () => {
    expect(await record({ ...refreshOf(stored), resource_drift: undefined })).toMatchObject({
      status: "clean",
      checked: 2,
    });
    expect(await record(refreshOf(stored, { "x_y.a": { tags: {} } }))).toMatchObject({
      status: "clean",
      muted: [
        { address: "x_y.a", path: "tags", before: null, after: {}, class: "equivalent", rule: "null-against-empty" },
      ],
    });
  });

  test("a move is no drift, and once it is applied the history goes on from the old address", async () => {
    await app.write("moved", stateOf({ "x_y.a": stored["x_y.a"], "x_y.old": stored["x_y.b"] }));
    const plan = refreshOf(stored, { "x_y.b": {} });
    Object.assign(plan.resource_drift[0], { previous_address: "x_y.old" }).change.actions = ["no-op"];
    expect(await driftOf(app, "moved").record(plan)).toMatchObject({ status: "clean", muted: [] });
    await app.write("moved", stateOf(stored, { serial: 2 }));
    const { changes } = await app.client.call("GET /stacks/{stack}/history", {
      params: { stack: "moved" },
      query: { address: "x_y.b" },
    });
    expect(changes.map(({ action, address }) => `${action} ${address}`)).toEqual(["move x_y.b", "create x_y.old"]);
  });

  test("a value that changes by itself is recorded and opens nothing, unlike a change beside it", async () => {
    const database = { "aws_db_instance.a": { id: "1", latest_restorable_time: "1", port: 1 } };
    const seen = (more) =>
      record(refreshOf(database, { "aws_db_instance.a": { latest_restorable_time: "2", ...more } }));
    const muted = [{ path: "latest_restorable_time", class: "volatile", rule: "changes-by-itself" }];
    expect(await seen()).toMatchObject({ status: "clean", findings: [], muted });
    expect(await seen({ port: 2 })).toMatchObject({ findings: [{ attributes: [{ path: "port" }] }], muted });
  });

  test("one that stopped at an error is never clean, and still shows what it saw", async () => {
    expect(await record(refreshOf(stored, {}, { errored: true }))).toMatchObject({ status: "unknown", findings: [] });
    expect(await record(refreshOf(stored, { "x_y.a": { size: 2 } }, { errored: true }))).toMatchObject({
      status: "drifted",
    });
  });

  test("a targeted one leaves the rest unchecked", async () => {
    const partial = { ...normalPlan({ "x_y.a": { tags: {} } }, { "x_y.a": "no-op" }), refreshed: false };
    expect(await record(partial)).toMatchObject({ status: "unknown", failure: expect.stringMatching(/no sign/) });
    expect(await record(normalPlan({ "x_y.a": { tags: {} } }, { "x_y.a": "no-op" }))).toMatchObject({
      status: "unknown",
      unchecked: [{ address: "x_y.b" }],
    });
  });

  test("one that is not refresh-only counts only if it shows that it refreshed", async () => {
    const actions = { "x_y.a": "no-op", "x_y.b": "no-op" };
    const drift = driftOf(app, "unrefreshed");
    expect((await drift.record(normalPlan({ "x_y.a": { tags: {} } }, actions))).status).toBe("clean");
    expect((await drift.record(normalPlan({ "x_y.a": { size: 2 } }, actions))).status).toBe("drifted");
    for (const observed of [{}, { "x_y.a": {} }]) {
      expect(await drift.record(normalPlan(observed, actions))).toMatchObject({
        status: "unknown",
        failure: expect.stringContaining("-refresh-only"),
        findings: [{ address: "x_y.a" }],
      });
    }
  });

  test("a resource that one forgets was not read", async () => {
    expect(await record(normalPlan({ "x_y.a": { tags: {} } }, { "x_y.a": "no-op", "x_y.b": "forget" }))).toMatchObject({
      status: "unknown",
      unchecked: [{ address: "x_y.b" }],
    });
  });

  test("a targeted refresh-only one is never clean, and closes nothing", async () => {
    const withOutput = (output_changes) => {
      const plan = refreshOf(stored, {}, { configuration: { root_module: { outputs: { o: {} } } }, output_changes });
      plan.prior_state.values.outputs = { o: { value: 1 } };
      return plan;
    };
    expect((await record(withOutput({ o: { actions: ["no-op"] } }))).status).toBe("clean");
    for (const [index, plan] of [refreshOf(stored, {}, { complete: false }), withOutput(undefined)].entries()) {
      const drift = driftOf(app, `targeted-${index}`);
      await drift.record(refreshOf(stored, { "x_y.a": { size: 2 } }));
      expect(await drift.record(plan)).toMatchObject({
        status: "unknown",
        failure: expect.stringContaining("targets"),
        findings: [{ address: "x_y.a" }],
      });
    }
  });

  test("one that was made without the stack's state checks nothing", async () => {
    await app.write("stateless", stateOf(stored));
    const result = await driftOf(app, "stateless").record(refreshOf({}));
    expect(result).toMatchObject({ status: "unknown", counts: { unchecked: 2 } });
    expect(await record(refreshOf({}))).toMatchObject({ status: "unknown", failure: "the file lists no resources" });
  });

  test("big integers keep their digits", async () => {
    const text = JSON.stringify(refreshOf({ "x_y.a": { n: "A" } }, { "x_y.a": { n: "B" } }));
    const { findings } = await record(text.replaceAll('"A"', "9007199254740992").replaceAll('"B"', "9007199254740993"));
    expect(findings[0].attributes[0].after.digits).toBe("9007199254740993");
  });

  test.each([
    ["", /empty/],
    ['{"format_version":"1.2","resource_drift":[', /cut off/],
    ['{"@level":"info","type":"version"}\n{"@level":"info","type":"change_summary"}\n', /stream of `plan -json`/],
    [stateOf({}), /a state, not a plan/],
  ])("a file that is no plan is refused and leaves nothing: %j", async (text, cause) => {
    await expect(driftOf(app, "refused").record(text)).rejects.toThrow(cause);
    expect(app.core.history.stackNames()).not.toContain("refused");
  });
});

describe("mass disappearance", () => {
  const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`x_y.r${i}`, { id: `${i}` }]));
  const gone = (count) => Object.fromEntries(Object.keys(many(count)).map((address) => [address, null]));

  test("is one suspect observation, which neither deletes nor clears anything", async () => {
    const drift = driftOf(app, "suspect");
    await drift.record(refreshOf(many(50), { "x_y.r0": { size: 1 } }));
    const { findings, unchecked } = await drift.record(refreshOf(many(50), gone(50)));
    expect(findings.map(({ kind }) => kind)).toEqual(["suspect", "changed"]);
    expect(unchecked).toHaveLength(50);
    expect(await record(refreshOf(many(50), gone(30)))).toMatchObject({
      status: "unknown",
      findings: [{ kind: "suspect" }],
    });
  });

  test("a few deletions are believed", async () => {
    expect((await record(refreshOf(many(50), gone(6)))).findings.map(({ kind }) => kind)).toEqual(
      Array(6).fill("deleted"),
    );
    expect((await record(refreshOf(many(1), gone(1)))).status).toBe("drifted");
    expect((await record(refreshOf(many(2), gone(2)))).status).toBe("drifted");
  });

  test("a file that lists only its drift is measured against the stored state", async () => {
    await app.write("bare", stateOf(many(50)));
    const { findings } = await driftOf(app, "bare").record(refreshOf(many(3), gone(3)));
    expect(findings.map(({ kind }) => kind)).toEqual(Array(3).fill("deleted"));
  });
});

describe("children", () => {
  const route = (cidr_block) => ({ cidr_block, gateway_id: "igw-1" });
  const table = (id) => ({ "aws_route_table.t": { id, route: [] } });
  const child = (id) => ({
    "aws_route.r": { id: `r-${id}`, route_table_id: id, destination_cidr_block: "0.0.0.0/0", gateway_id: "igw-1" },
  });
  const routes = (...cidrs) => ({ "aws_route_table.t": { route: cidrs.map(route) } });

  test("a standalone child explains its own item and no other", async () => {
    const stored = { ...table("rtb-1"), ...child("rtb-1") };
    expect(await record(refreshOf(stored, routes("0.0.0.0/0")))).toMatchObject({
      status: "clean",
      muted: [{ path: "route[0]", class: "explained", by: ["aws_route.r"] }],
    });
    const extra = await record(refreshOf(stored, routes("0.0.0.0/0", "10.0.0.0/8")));
    expect(paths(extra)).toEqual(["aws_route_table.t route[1]"]);
    expect(extra.findings[0].note).toContain("route has an unmanaged child");
  });

  test("a child does not explain a route to another gateway", async () => {
    const diverted = { "aws_route_table.t": { route: [{ ...route("0.0.0.0/0"), gateway_id: "igw-2" }] } };
    expect(paths(await record(refreshOf({ ...table("rtb-5"), ...child("rtb-5") }, diverted)))).toEqual([
      "aws_route_table.t route[0]",
    ]);
  });

  test("a source that the cloud merged into an existing rule is judged by itself", async () => {
    const ingress = (...cidr_blocks) => [{ protocol: "tcp", from_port: 22, to_port: 22, cidr_blocks }];
    const stored = {
      "aws_security_group.g": { id: "sg-1", ingress: ingress("10.0.0.0/8") },
      "aws_vpc_security_group_ingress_rule.r": {
        id: "sgr-1",
        security_group_id: "sg-1",
        ip_protocol: "tcp",
        from_port: 22,
        to_port: 22,
        cidr_ipv4: "10.9.0.0/16",
      },
    };
    const seen = (...cidrs) => record(refreshOf(stored, { "aws_security_group.g": { ingress: ingress(...cidrs) } }));
    expect((await seen("10.0.0.0/8", "10.9.0.0/16")).status).toBe("clean");
    expect((await seen("10.0.0.0/8", "10.9.0.0/16", "0.0.0.0/0")).status).toBe("drifted");
    expect((await seen("10.9.0.0/16")).status).toBe("drifted");
  });

  test("a child in another stack explains it too, and is named only to those who may see that stack", async () => {
    await app.write("routes", stateOf(child("rtb-2")));
    const result = await driftOf(app, "tables").record(refreshOf(table("rtb-2"), routes("0.0.0.0/0")));
    expect(result).toMatchObject({ status: "clean", muted: [{ by: ["aws_route.r in routes"] }] });
    const client = localClient(app.core, { name: "limited", role: "reader", stacks: ["tables"] });
    expect((await driftOf({ client }, "tables").result()).muted[0].by).toEqual(["a resource in another stack"]);
  });

  test("one that was only moved, and then forgotten, leaves no tombstone", async () => {
    const parent = { "aws_route_table.t": { id: "rtb-7", route: [route("0.0.0.0/0")] } };
    const own = await openApp();
    const moved = { "aws_route.moved": child("rtb-7")["aws_route.r"] };
    const forgetting = planOf({ "aws_route.moved": { before: moved["aws_route.moved"], actions: ["forget"] } });
    const history = folderWith({
      "1/state.tfstate": stateOf({ ...parent, ...child("rtb-7") }),
      "2/state.tfstate": stateOf({ ...parent, ...moved }, { serial: 2 }),
      "3/state.tfstate": stateOf(parent, { serial: 3 }),
      "3/plan.json": `${forgetting}`,
    });
    await own.import("s", history);
    expect(paths(await driftOf(own, "s").record(refreshOf(parent, routes())))).toEqual(["aws_route_table.t route[0]"]);
  });

  test("one that was just deleted explains its going, and is drift if it is put back by hand", async () => {
    const stale = { "aws_route_table.t": { id: "rtb-4", route: [route("0.0.0.0/0")] }, "x_y.a": { id: "1" } };
    await app.write("back", stateOf({ ...stale, ...child("rtb-4") }));
    await app.write("back", stateOf(stale, { serial: 2 }));
    const drift = driftOf(app, "back");
    expect(await drift.record(refreshOf(stale, routes()))).toMatchObject({
      status: "clean",
      muted: [{ rule: "removed-child" }],
    });
    expect(paths(await drift.record(refreshOf(stale)))).toEqual(["aws_route_table.t route[0]"]);

    const later = { ...stale, "x_y.b": { id: "2" } };
    await app.write("back", stateOf(later, { serial: 3 }));
    await drift.record(refreshOf(later));
    expect(await drift.findings()).toMatchObject([{ ended: { how: "absorbed", deployment: 3 } }]);
  });

  test("a recorded plan is explained by a stack that is imported later, as it would be after a rebuild", async () => {
    const files = folderWith({
      "parent/state.tfstate": stateOf(table("rtb-6")),
      "parent/plan.json": JSON.stringify(refreshOf(table("rtb-6"), routes("0.0.0.0/0"))),
      "child.tfstate": stateOf(child("rtb-6")),
    });
    await app.import("early", join(files, "parent"));
    expect(await driftOf(app, "early").findings()).toHaveLength(1);
    await app.import("late", join(files, "child.tfstate"));
    expect(await driftOf(app, "early").findings()).toEqual([]);
  });

  test("a copy of the stack explains nothing", async () => {
    await app.write("copy", stateOf({ ...table("rtb-3"), ...child("rtb-3") }));
    expect((await record(refreshOf(table("rtb-3"), routes("0.0.0.0/0")))).status).toBe("drifted");
  });

  describe("that are lost", () => {
    const group = (name, tags) =>
      stateOf({
        "azurerm_network_security_group.g": { id: name, name, resource_group_name: "rg", security_rule: [], tags },
      });
    const rule = (name) => ({
      "azurerm_network_security_rule.ssh": {
        id: `${name}/ssh`,
        name: "ssh",
        network_security_group_name: name,
        resource_group_name: "rg",
      },
    });
    const setUp = async (name) => {
      await app.write(`${name}-group`, group(name, {}));
      await app.write(`${name}-rules`, stateOf(rule(name)));
      const drift = driftOf(app, `${name}-rules`);
      return {
        tag: () => app.write(`${name}-group`, group(name, { team: "a" })),
        seeClean: () => drift.record(refreshOf(rule(name))),
        seeLost: async () =>
          (await drift.record(refreshOf(rule(name), { "azurerm_network_security_rule.ssh": null }))).findings[0],
      };
    };

    test("name the deployment of another stack that updated their parent", async () => {
      const { tag, seeLost } = await setUp("one");
      await tag();
      expect((await seeLost()).lostTo).toMatchObject({
        stack: "one-group",
        deployment: 2,
        parent: "azurerm_network_security_group.g",
      });
    });

    test("blame nobody if the parent was not updated, or if they were seen after its update", async () => {
      expect(await (await setUp("two")).seeLost()).not.toHaveProperty("lostTo");
      const { tag, seeClean, seeLost } = await setUp("three");
      await tag();
      await seeClean();
      expect(await seeLost()).not.toHaveProperty("lostTo");
    });
  });
});

describe("Pulumi", () => {
  const state = (name, outputs) => ({
    urn: `urn:pulumi:dev::p::aws:s3/bucket:Bucket::${name}`,
    type: "aws:s3/bucket:Bucket",
    custom: true,
    id: name,
    inputs: {},
    outputs,
  });
  const log = (steps, first = "refresh") =>
    [
      { preludeEvent: { config: {} } },
      ...steps.flatMap(([op, old, next]) => [
        { resourcePreEvent: { metadata: { op: first, urn: old.urn, type: old.type, old, new: old }, planning: true } },
        { resOutputsEvent: { metadata: { op, urn: old.urn, type: old.type, old, new: next }, planning: true } },
      ]),
      { summaryEvent: { resourceChanges: { create: 1 }, isPreview: true } },
    ]
      .map((event, sequence) => JSON.stringify({ sequence, timestamp: 1_772_000_000, ...event }))
      .join("\n");

  const checkpoint = (resources) => JSON.stringify({ version: 3, deployment: { manifest: {}, resources } });
  const eventsOf = async (stack) =>
    (await app.client.all("GET /stacks/{stack}/events", "events", { params: { stack } })).events.map(
      ({ type }) => type,
    );

  test("a refresh is an observation with our own diff, whatever its steps and summary say", async () => {
    const [a, b] = [state("a", { acl: "private" }), state("b", { tags: null })];
    await app.write("pulumi", checkpoint([a, b]));
    const before = await eventsOf("pulumi");
    const result = await driftOf(app, "pulumi").record(
      log([
        ["same", a, state("a", { acl: "public-read" })],
        ["update", b, state("b", { tags: {} })],
      ]),
    );
    expect(paths(result)).toEqual([`${state("a").urn} acl`]);
    expect(await eventsOf("pulumi")).toEqual([...before, "drift.checked"]);
  });

  test("a targeted refresh leaves the rest of the stack unchecked", async () => {
    const [a, b] = [state("a", {}), state("b", {})];
    await app.write("targeted", checkpoint([a, b]));
    const result = await driftOf(app, "targeted").record(log([["same", a, a]]));
    expect(result).toMatchObject({ status: "unknown", unchecked: [{ address: b.urn }] });
  });

  test("all resources gone is one suspect finding, which changes nothing", async () => {
    const gone = Array.from({ length: 50 }, (_, i) => ["delete", state(`r${i}`, {}), null]);
    const written = checkpoint(gone.map(([, old]) => old));
    await app.write("emptied", written);
    const before = await eventsOf("emptied");
    const result = await driftOf(app, "emptied").record(log(gone));
    expect(result).toMatchObject({ status: "unknown", findings: [{ kind: "suspect" }] });
    expect(await eventsOf("emptied")).toEqual([...before, "drift.checked"]);

    // A refresh that was not a preview goes on to save what it saw.
    await app.write("emptied", checkpoint([]));
    const earlier = await app.client.raw("GET /stacks/{stack}/state/raw", {
      params: { stack: "emptied" },
      query: { at: "1" },
    });
    expect(await earlier.text()).toBe(written);
  });

  test("a preview that did not refresh is unknown", async () => {
    expect((await record(log([["same", state("a", {}), state("a", {})]], "same"))).status).toBe("unknown");
  });
});

test("a secret that drifts shows as changed, and appears in no view and no file", async () => {
  const [old, next] = ["canary-Old-3f9a71c2e5", "canary-New-8b2d64f0a7"];
  const stored = {
    "x_y.a": {
      id: old,
      note: old,
      env: [{ name: "DB_PASSWORD", value: "canary-1" }],
      keyed: {},
      blob: { inner: "canary-3" },
    },
  };
  const observed = {
    id: next,
    note: next,
    env: [{ name: "DB_PASSWORD", value: "canary-2" }],
    keyed: { [next]: 1 },
    blob: { canary4: 1 },
  };
  const plan = refreshOf(stored, { "x_y.a": observed });
  plan.resource_drift[0].change.after_sensitive = { note: true, blob: true };
  const result = await driftOf(app, "secrets").record(plan);
  expect(result.findings[0].attributes.map(({ path }) => path)).toEqual([
    "blob",
    "env[0].value",
    "id",
    "keyed",
    "note",
  ]);
  const { before, after } = result.findings[0].attributes.at(-1);
  expect(before.$secret).not.toBe(after.$secret);

  const views = [
    "drift",
    "events",
    ...["html", "csv", "markdown", "json"].map((format) => `drift/report?format=${format}`),
  ];
  for (const view of views) {
    expect(await (await app.client.send(`/api/v1/stacks/secrets/${view}`, { method: "GET" })).text()).not.toContain(
      "canary",
    );
  }
  for (const file of readdirSync(app.data).filter((name) => name.includes(".db"))) {
    expect(readFileSync(join(app.data, file)).includes("canary")).toBe(false);
  }
});
