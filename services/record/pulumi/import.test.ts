import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { folderWith, openApp } from "../../../test/harness.ts";
import {
  BUCKET,
  checkpointOf,
  encrypted,
  eventLog,
  exportOf,
  historyOf,
  plaintext,
  resource,
  step,
  urn,
} from "../../../test/pulumi/states.ts";
import { compress } from "../../log/compression.ts";
import { decompressFile } from "../import/decompress.ts";
import { surveyPaths } from "../import/local-files.ts";
import { SIGNATURE } from "./values.ts";

async function stackOf(files) {
  const app = await openApp();
  const folder = folderWith(files);
  const sent = await app.import("dev", folder);
  const get = (path, query) => app.client.call(`GET /stacks/{stack}/${path}`, { params: { stack: "dev" }, query });
  const steps = async () =>
    (await get("events", { limit: 1000 })).events
      .filter(({ type }) => type === "resource.applied" || type === "resource.refreshed")
      .map(({ deployment, type, address, data }) => [deployment, type, address, data.action, data.outcome]);
  const deployments = async () => (await get("deployments")).deployments.sort((a, b) => a.number - b.number);
  return { app, folder, sent, get, steps, deployments };
}

describe("a state", () => {
  test("has components, providers, old copies and outputs, under Pulumi's own names", async () => {
    const provider = resource("us", {}, { type: "pulumi:providers:aws", inputs: { region: "us-east-1" } });
    const { get } = await stackOf({
      "a.json": exportOf([
        resource("shop-dev", { url: "https://x" }, { type: "pulumi:pulumi:Stack", custom: false, id: undefined }),
        provider,
        resource(
          "a::b",
          { forceDestroy: true, __meta: "{}" },
          { inputs: { acl: "private", tags: { __defaults: [] } }, provider: `${provider.urn}::1` },
        ),
        resource("a::b", {}, { delete: true }),
        resource("a::b", {}, { delete: true }),
      ]),
    });
    const { resources, outputs } = await get("state");
    expect(resources.map(({ mode, deposed, provider }) => [mode, deposed, provider])).toEqual([
      ["managed", undefined, "aws#us"],
      ["managed", "pending-delete", "aws"],
      ["managed", "pending-delete-2", "aws"],
      ["provider", undefined, "aws#us"],
      ["component", undefined, "pulumi"],
    ]);
    expect(resources[0]).toMatchObject({ address: urn("a::b"), type: BUCKET });
    expect(resources[0].attributes).toEqual({ id: "id-a::b", acl: "private", forceDestroy: true, tags: {} });
    expect(outputs).toEqual({ url: "https://x" });
  });

  test.each([
    ["without a wrapper", { stack: "dev", latest: { resources: [resource("a")] } }, 1],
    ["of a stack that was never updated", { version: 3, checkpoint: { stack: "dev" } }, 0],
    ["that was destroyed", { version: 3, deployment: { manifest: {}, resources: null } }, 0],
  ])("%s is read", async (_, state, count) => {
    expect((await (await stackOf({ "a.json": state })).get("state")).resources).toHaveLength(count);
  });

  test.each([
    [{ version: 5, deployment: {} }, "version 5"],
    [{ version: 3, deployment: { resources: [{ type: BUCKET }] } }, 'has no "urn"'],
    [{ version: 3, deployment: { resources: "x" } }, '"resources" is not a list'],
    [exportOf([resource("a")]).slice(0, -20), "cut off"],
    [gzipSync(exportOf([resource("a")])).subarray(0, 40), "damaged or cut off"],
  ])("that is broken names its file and the cause (%#)", async (state, cause) => {
    await expect(stackOf({ "a.json": exportOf([]), "b.json": state })).rejects.toThrow(
      new RegExp(`b.json: .*${cause}`),
    );
  });
});

describe("secrets", () => {
  test("a new ciphertext is no change, whatever its length, and is kept", async () => {
    const state = (hour, size, acl) =>
      exportOf([resource("a", { key: encrypted(size) }), resource("b", { key: encrypted(), acl })], hour);
    const files = { "1.json": state(1, 24, "x"), "2.json": state(2, 24, "x"), "3.json": state(3, 60, "y") };
    const { app, get, steps } = await stackOf(files);
    expect((await get("diff", { from: "1", to: "3" })).changes).toMatchObject([
      { address: urn("b"), attributes: [{ path: "acl" }] },
    ]);
    expect((await steps()).filter(([deployment]) => deployment > 1)).toHaveLength(1);
    expect(JSON.stringify((await get("state")).resources[0].attributes.key)).toBe('{"$secret":"encrypted"}');
    expect(await (await app.client.send("/tf/dev", { method: "GET" })).text()).toBe(files["3.json"]);
  });

  test("an attribute that is merely called ciphertext does change", async () => {
    const state = (hour, ciphertext) => exportOf([resource("a", { blob: { ciphertext } })], hour);
    const { get } = await stackOf({ "1.json": state(1, "AAAA"), "2.json": state(2, "BBBB") });
    expect((await get("diff", { from: "1", to: "2" })).changes).toHaveLength(1);
  });

  test("those in clear are hidden everywhere, also where nothing marks them", async () => {
    const [old, next, setting] = ["CANARY-old-51c9a7", "CANARY-new-77e0b2", "CANARY-kube-90d1f3"];
    const provider = resource(
      "k",
      {},
      { type: "pulumi:providers:kubernetes", inputs: { kubeconfig: setting, namespace: "shop" } },
    );
    const parameter = resource("p", { value: "CANARY-ssm-3318aa" }, { type: "aws:ssm/parameter:Parameter" });
    const { app, get } = await stackOf({
      "1.json": exportOf([resource("a", { note: old })], 1),
      "2.json": exportOf(
        [
          resource("a", { note: plaintext(next), deep: [plaintext({ n: "CANARY-deep-4410cc" })] }, { id: `a/${next}` }),
          provider,
          parameter,
        ],
        2,
      ),
    });
    const views = [
      await get("state", { at: "1" }),
      await get("state"),
      await get("diff", { from: "1", to: "2" }),
      await get("events"),
    ];
    expect(JSON.stringify(views)).not.toMatch(new RegExp(`CANARY|${SIGNATURE}`));
    expect(JSON.stringify(views[1])).toContain('"namespace":"shop"');
    expect(views[2].changes.find(({ address }) => address === urn("a")).attributes.map(({ path }) => path)).toContain(
      "note",
    );
    for (const name of readdirSync(app.data))
      expect(readFileSync(join(app.data, name)).includes("CANARY"), name).toBe(false);
  });
});

describe("an interrupted update", () => {
  const pending = { pending_operations: [{ type: "creating", resource: resource("b", undefined, { id: undefined }) }] };

  test("leaves a resource that may exist, until someone edits the state", async () => {
    const { get, steps, deployments } = await stackOf({
      "1.json": exportOf([resource("a")], 1, pending),
      "2.json": exportOf([resource("a")], 2, pending),
      "3.json": exportOf([resource("a")], 2),
    });
    expect((await get("state", { at: "1" })).resources[1]).toMatchObject({ address: urn("b"), deposed: "may-exist" });
    expect((await deployments()).map(({ outcome, claims }) => [outcome, claims.operation])).toEqual([
      ["interrupted", undefined],
      ["recorded", undefined],
      ["recorded", "manual state edit"],
    ]);
    expect((await steps()).filter(([, , address]) => address === urn("b"))).toEqual([
      [1, "resource.applied", urn("b"), "create", "started"],
    ]);
  });

  test("has an event log with no summary", async () => {
    const log = eventLog([step("create", null, resource("a")), step("create", null, resource("b"), { ends: false })], {
      summary: null,
    });
    const { steps, deployments } = await stackOf({
      "up.jsonl": log,
      "state.json": exportOf([resource("a")], 1, pending),
    });
    expect(await deployments()).toMatchObject([{ outcome: "interrupted" }]);
    expect((await steps()).map((row) => row.slice(2))).toEqual([
      [urn("a"), "create", "succeeded"],
      [urn("b"), "create", "started"],
    ]);
  });
});

test("a preview of a refresh is an observation, though its step says update", async () => {
  const refresh = step("refresh", resource("a", { acl: "x" }), resource("a", { acl: "y" }), {
    ends: "update",
    planning: true,
  });
  const { sent, steps } = await stackOf({
    "1/up.jsonl": eventLog([step("create", null, resource("a", { acl: "x" }))]),
    "2/refresh.jsonl": eventLog([refresh], { hour: 2, summary: { resourceChanges: { create: 1 } } }),
  });
  expect(sent.deployments).toBe(1);
  expect((await steps()).map(([, type, , action]) => [type, action])).toEqual([
    ["resource.applied", "create"],
    ["resource.refreshed", "update"],
  ]);
});

describe("a self-managed backend", () => {
  const environment = { "git.head": "abc123", "git.headName": "refs/heads/main" };
  const backend = () => ({
    ...historyOf([resource("a", { acl: "x" })], 1, { environment, message: "First" }),
    ...historyOf([resource("a", { acl: "x" })], 2, { result: "failed" }),
    ...historyOf([resource("a", { acl: "y" })], 3, { kind: "refresh" }),
    ".pulumi/stacks/shop/dev.json": checkpointOf([resource("a", { acl: "y" })], 3),
    ".pulumi/stacks/shop/dev.json.bak": checkpointOf([], 2),
    ".pulumi/backups/shop/dev/dev.1772326800000000000.json": checkpointOf([], 1),
  });

  test.each([
    ["plain", "", (bytes) => bytes],
    ["gzip", ".gz", gzipSync],
    ["zstd", ".zst", compress],
  ])("gives each operation its time, outcome and commit (%s)", async (_, ending, pack) => {
    const packed = Object.entries(backend()).map(([name, content]) =>
      name.endsWith(".json")
        ? [
            name + ending,
            Buffer.from(pack(Buffer.from(typeof content === "string" ? content : JSON.stringify(content)))),
          ]
        : [name, content],
    );
    const { app, folder, steps, deployments } = await stackOf(Object.fromEntries(packed));
    expect(await deployments()).toMatchObject([
      {
        time: "2026-03-01T00:59:00.000Z",
        outcome: "succeeded",
        claims: { commit: "abc123", branch: "main", message: "First" },
      },
      { outcome: "failed" },
      { outcome: "succeeded", claims: { operation: "refresh" } },
    ]);
    expect((await steps()).map((row) => row.slice(0, 2))).toEqual([
      [1, "resource.applied"],
      [3, "resource.refreshed"],
    ]);
    for (const path of ["", ".pulumi", ".pulumi/history", ".pulumi/history/shop/dev"]) {
      expect((await app.import("dev", join(folder, path))).deployments, path).toBe(0);
    }
  });

  test("shows an edit that left no history", async () => {
    const { app, folder, deployments } = await stackOf({
      ...backend(),
      ".pulumi/stacks/shop/dev.json": checkpointOf([], 3),
    });
    expect((await deployments()).at(-1)).toMatchObject({
      number: 4,
      approximate: true,
      claims: { operation: "manual state edit" },
    });
    expect((await app.import("dev", folder)).deployments).toBe(0);
  });

  test("never mixes its stacks", () => {
    const folder = folderWith({
      ...backend(),
      ...historyOf([], 1, {}, "shop/eu-prod"),
      ...historyOf([], 1, {}, "legacy"),
    });
    const count = (stack) => surveyPaths([folder], 1e9, stack).runs.length;
    expect(["dev", "eu-prod", "shop-eu-prod", "legacy"].map(count)).toEqual([4, 1, 1, 1]);
    expect(() => count("other")).toThrow("the backend has 3 stacks (legacy, shop/dev, shop/eu-prod)");
  });
});

test("zstd that does not say its size is read, up to the limit", () => {
  // One block that repeats a byte 100,000 times.
  const frame = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x50, 0x03, 0x35, 0x0c, 0x20]);
  expect(decompressFile(frame, 1e6).equals(Buffer.alloc(100_000, " "))).toBe(true);
  for (const packed of [frame, Buffer.from(compress(Buffer.alloc(100_000))), gzipSync(Buffer.alloc(100_000))]) {
    expect(() => decompressFile(packed, 50_000)).toThrow("larger than the limit");
  }
});
