import { readdirSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { exampleFiles } from "../services/demo/example-history.ts";
import { surveyPaths } from "../services/record/import/local-files.ts";
import { exampleFolder, folderWith, openApp, ROOT, story } from "./harness.ts";
import { stateOf } from "./states.ts";
import { describeWithSamples, SAMPLES } from "./tools.ts";

let app;
beforeAll(async () => {
  app = await openApp();
});
const get = (what, stack, query) => app.client.call(`GET /stacks/{stack}/${what}`, { params: { stack }, query });
const raw = async (stack, at) =>
  (await app.client.raw("GET /stacks/{stack}/state/raw", { params: { stack }, query: { at } })).text();
const serials = async (stack) =>
  (await get("deployments", stack)).deployments.map(({ lineage, serial }) => `${lineage}${serial}`);
const state = (serial, lineage = "a") => stateOf({ "a_b.x": { id: "1", serial, fixed: true } }, { serial, lineage });

describe("the example history", () => {
  const folder = exampleFolder();

  test("gives each deployment's state byte for byte, its count and its outcome", async () => {
    expect(await app.import("shop", folder)).toMatchObject({ deployments: 15 });
    const { deployments } = await get("deployments", "shop");
    for (const [index, told] of story().deployments.entries()) {
      expect(deployments[index]).toMatchObject({
        resources: told.managed_resources,
        outcome: told.apply_exit_code ? "failed" : "succeeded",
      });
      expect(await raw("shop", `${index + 1}`)).toBe(
        readFileSync(join(folder, told.deployment, "state.tfstate"), "utf8"),
      );
      expect((await get("state", "shop", { at: told.finished.replace("Z", ".999Z") })).at.deployment).toBe(index + 1);
    }
  });

  test("adds nothing the second time, as folders or as bare states", async () => {
    const { version } = app.core.history.stack("shop");
    expect(await app.import("shop", folder)).toEqual({ deployments: 0, files: 0 });
    expect(await app.import("shop", join(folder, "07/state.tfstate"), join(folder, "02/state.tfstate"))).toEqual({
      deployments: 0,
      files: 0,
    });
    expect(app.core.history.stack("shop").version).toBe(version);
  });

  test("adds nothing after a checkout has changed its line endings", async () => {
    const changed = Object.entries(exampleFiles())
      .filter(([name]) => /^0[189]\/(?:state|plan|apply)/.test(name))
      .map(([name, text]) => [name, text.replaceAll("\n", "\r\n")]);
    expect(await app.import("shop", folderWith(Object.fromEntries(changed)))).toEqual({ deployments: 0, files: 0 });
  });

  test("keeps another run that has the same times", async () => {
    const stream = exampleFiles()["01/apply.jsonl"];
    for (const text of [stream, stream.replaceAll("aws_vpc.main", "aws_vpc.other")])
      expect(await app.import("twins", folderWith({ "apply.jsonl": text }))).toEqual({ deployments: 1, files: 1 });
  });

  test("logs each step with its evidence, and invents none", async () => {
    const { events } = await get("events", "shop", { deployment: "9", type: "resource" });
    const steps = (address) =>
      events.filter((event) => event.address === address).map(({ type, data }) => [type, data.evidence, data.outcome]);
    expect(steps("aws_instance.order_worker")).toEqual([["resource.diffed", "plan", undefined]]);
    expect(steps("null_resource.migrate")).toEqual([
      ["resource.registered", "plan", undefined],
      ["resource.diffed", "plan", undefined],
      ["resource.applied", "stream", "failed"],
    ]);
    expect(steps('module.subnet["private-b"].aws_route_table.this')).toEqual([
      ["resource.refreshed", "plan", undefined],
    ]);
  });

  test("follows a resource through its replacement and its move", async () => {
    const { changes } = await get("history", "shop", { address: "aws_instance.worker" });
    expect(changes.map(({ deployment, action }) => `${deployment} ${action}`).join()).toBe(
      "13 update,11 update,8 update,5 move,4 replace,2 update,1 create",
    );
    const { attributes } = await get("blame", "shop", { address: "aws_instance.order_worker", at: "9" });
    const blamed = Object.fromEntries(attributes.map(({ path, deployment }) => [path, deployment]));
    expect(blamed).toMatchObject({ "tags.AppVersion": 8, id: 4, instance_type: 1 });
    await expect(get("blame", "shop", { address: "aws_instance.worker" })).rejects.toThrow(
      "had moved to aws_instance.order_worker",
    );
  });

  test("takes plans and streams for states that came first", async () => {
    await app.import(
      "late",
      ...readdirSync(folder)
        .filter((name) => /^\d+$/.test(name))
        .map((name) => join(folder, name, "state.tfstate")),
    );
    const last = async () => (await get("diff", "late", { from: "14", to: "15" })).changes.at(-1).action;
    expect(await last()).toBe("delete");
    expect(await app.import("late", folder)).toEqual({ deployments: 0, files: 36 });
    expect(await last()).toBe("forget");
  });
});

test("orders by serial within a lineage, and lineages by their files' times, never by name", async () => {
  const folder = folderWith({
    "a.tfstate": state(10),
    "b.tfstate": state(9),
    "c.tfstate": state(2, "b"),
    "d.tfstate": state(1, "b"),
    "e.tfstate": state(9),
  });
  for (const [name, seconds] of Object.entries({ a: 300, b: 400, c: 100, d: 200, e: 500 }))
    utimesSync(join(folder, `${name}.tfstate`), seconds, seconds);
  await app.import("ordered", folder);
  expect(await serials("ordered")).toEqual(["b1", "b2", "a9", "a10"]);
  const { deployments } = await get("deployments", "ordered");
  expect(deployments.every(({ approximate }) => approximate)).toBe(true);
  expect(deployments.map(({ time }) => time)).toEqual(deployments.map(({ time }) => time).sort());
});

test("fills gaps, and takes the same state saved another way for the same state", async () => {
  await app.import("gaps", folderWith({ 2: state(2), 5: state(5) }));
  const resaved = `\uFEFF${JSON.stringify(JSON.parse(state(5)), null, 2)}`;
  expect(await app.import("gaps", folderWith({ 1: state(1), 3: state(3), 5: resaved, 6: state(6) }))).toMatchObject({
    deployments: 3,
  });
  expect(await serials("gaps")).toEqual(["a1", "a2", "a3", "a5", "a6"]);
  expect(
    (await get("history", "gaps", { address: "a_b.x" })).changes.map(
      ({ attributes }) => attributes.find(({ path }) => path === "serial").before,
    ),
  ).toEqual([5, 3, 2, 1, null]);
});

test("attaches earlier history to a live stack, and leaves its current state", async () => {
  await app.write("live", state(1, "migrated"));
  await app.write("live", state(2, "migrated"));
  const { deployments: before } = await get("deployments", "live");
  const past = Object.fromEntries(Array.from({ length: 120 }, (_, i) => [`${i}.tfstate`, state(i + 1)]));
  expect(await app.import("live", folderWith(past))).toMatchObject({ deployments: 120 });
  expect((await serials("live")).slice(-4)).toEqual(["a119", "a120", "migrated1", "migrated2"]);
  expect((await get("deployments", "live")).deployments.at(-1).id).toBe(before[1].id);
  expect(await raw("live")).toBe(state(2, "migrated"));
  expect((await get("blame", "live", { address: "a_b.x" })).attributes.map(({ deployment }) => deployment)).toEqual([
    1, 1, 122,
  ]);
});

test("a backup beside a run's state is the state before it, and no run of its own", async () => {
  const example = (name) => readFileSync(join(exampleFolder(), name), "utf8");
  const folder = folderWith({
    "a/terraform.tfstate.backup": example("01/state.tfstate"),
    "a/terraform.tfstate": example("02/state.tfstate"),
    "a/apply.jsonl": example("02/apply.jsonl"),
    "b/terraform.tfstate.backup": example("02/state.tfstate"),
    "b/terraform.tfstate": example("03/state.tfstate"),
    "b/apply.jsonl": example("03/apply.jsonl"),
  });
  utimesSync(join(folder, "b/terraform.tfstate.backup"), 1, 1);
  await app.import("backups", folder);
  const { deployments } = await get("deployments", "backups");
  expect(deployments.map(({ outcome }) => outcome)).toEqual(["recorded", "succeeded", "succeeded"]);
});

test("diff and blame do not follow the order of a file's members", async () => {
  const list = Array.from({ length: 11 }, (_, i) => i);
  await app.write("reordered", stateOf({ "a_b.x": { tags: { b: 1, a: 1 }, list, id: "1" } }));
  const paths = ["id", ...list.map((i) => `list[${i}]`), "tags.a", "tags.b"];
  const { changes } = await get("diff", "reordered", { from: "0" });
  for (const { attributes } of [changes[0], await get("blame", "reordered", { address: "a_b.x" })])
    expect(attributes.map(({ path }) => path)).toEqual(paths);
});

test("a broken file names itself and changes nothing", async () => {
  for (const name of ["3.tfstate", "3.json", "3"]) {
    await expect(async () =>
      app.import("broken", folderWith({ "1.tfstate": state(1), [name]: state(3).slice(0, -9) })),
    ).rejects.toThrow(`${name}: the JSON is cut off`);
  }
  expect(app.core.history.stackNames()).not.toContain("broken");
});

describe("a file as people save it", () => {
  const files = {
    "a stream": readFileSync(join(exampleFolder(), "09/apply.jsonl"), "utf8"),
    "an event log": readFileSync(join(ROOT, "examples/pulumi/recorded/2-tag/update.jsonl"), "utf8"),
    "a plan": readFileSync(join(exampleFolder(), "01/plan.json"), "utf8"),
    "a state": state(1).replace('"1"', '"é"'),
  };
  let stacks = 0;
  const stepsOf = async (content) => {
    const stack = `saved-${++stacks}`;
    await app.import(stack, folderWith({ "saved.log": content }));
    const { events } = await get("events", stack, { type: "resource" });
    return events.map(({ type, address, data }) => [type, address, data.action, data.outcome]);
  };
  const sorted = (_, v) => (v?.constructor === Object ? Object.fromEntries(Object.entries(v).sort()) : v);

  test.each(Object.entries(files))("%s is the same after jq and Notepad, and is refused in UTF-16", async (_, text) => {
    const objects = text.trim().split("\n").map(JSON.parse);
    const spread = objects.map((object) => `${JSON.stringify(object, sorted, 2)}\n`).join("");
    const steps = await stepsOf(text);
    expect(steps.length).toBeGreaterThan(0);
    for (const saved of [spread, ...[text, spread].map((each) => `\uFEFF${each.replaceAll("\n", "\r\n")}`)])
      expect(await stepsOf(saved)).toEqual(steps);
    await expect(stepsOf(Buffer.from(`\uFEFF${text}`, "utf16le"))).rejects.toThrow(/saved.log: .*UTF-8; in PowerShell/);
  });

  test.each([
    ["not in UTF-8", Buffer.from(files["a state"], "latin1")],
    ["does not start with a JSON object", `[command]terraform show -json\n${files["a plan"]}`],
    ["a saved plan", Buffer.from("PK\x03\x04\xff", "latin1")],
    ["line 3: it is not valid JSON", files["a stream"].replace("\n", "\n\nReleasing state lock.\n")],
    ["another run after its apply", files["a stream"].repeat(2)],
  ])("is refused as: %s", async (cause, content) => {
    const file = join(folderWith({ file: content }), "file");
    await expect(async () => app.import("refused", file)).rejects.toThrow(cause);
  });

  test("is found when compressed under any name, and is named when it lies too deep", () => {
    const folder = folderWith({
      "monday.gz": gzipSync(state(1)),
      "notes.gz": gzipSync("text"),
      "2026/03/03/terraform.tfstate": state(2),
      "2026/config/.terraform/terraform.tfstate": "{}",
    });
    expect(surveyPaths([folder], 1e6)).toMatchObject({
      runs: [{ serial: 1 }],
      skipped: [expect.stringContaining("2026/03: it lies too deep")],
    });
  });

  test("goes to the tools without its byte order mark, and is kept with it", async () => {
    await app.import("marked", folderWith({ "1.tfstate": `\uFEFF${state(1)}` }));
    const read = async (path) =>
      Buffer.from(await (await app.client.send(path, { method: "GET" })).arrayBuffer()).toString();
    expect(await read("/tf/marked")).toBe(state(1));
    expect(await read("/api/v1/stacks/marked/state/raw")).toBe(`\uFEFF${state(1)}`);
  });

  test("is found beside a link that leads nowhere", async () => {
    const folder = folderWith({ "1.tfstate": state(1) });
    symlinkSync("nowhere", join(folder, "link"));
    expect(await app.import("linked", folder)).toMatchObject({ deployments: 1 });
  });
});

describeWithSamples("the public samples", () => {
  test("each Terraform file gives its expected counts", async () => {
    let checked = 0;
    for (const folder of [SAMPLES, join(SAMPLES, "generated")]) {
      for (const line of readFileSync(join(folder, "EXPECTED.tsv"), "utf8").trim().split("\n")) {
        const [file, , resources, ...counts] = line.split("\t");
        if (!file.startsWith("terraform-")) continue;
        const stack = `sample-${++checked}`;
        await app.import(stack, join(folder, file));
        if (resources === "-") {
          const [{ data }] = (await get("events", stack, { type: "plan.recorded" })).events;
          expect([data.create, data.update, data.delete, data.replace], file).toEqual(counts.map(Number));
        } else {
          const current = (await get("state", stack)).resources.filter(
            ({ mode, deposed }) => mode === "managed" && !deposed,
          );
          expect(current, file).toHaveLength(Number(resources));
          expect(await raw(stack), file).toBe(readFileSync(join(folder, file), "utf8").replace(/^\uFEFF/, ""));
        }
      }
    }
    expect(checked).toBeGreaterThan(40);
  });

  test("streams alone give their steps and outcomes", async () => {
    await app.import("streams", join(SAMPLES, "generated/terraform-ui"));
    expect((await get("deployments", "streams")).deployments.map(({ outcome }) => outcome).sort()).toEqual([
      "failed",
      "succeeded",
    ]);
    const { events } = await get("events", "streams");
    expect(events.map(({ type }) => type)).toEqual(
      expect.arrayContaining(["resource.diffed", "resource.refreshed", "resource.applied"]),
    );
    expect(JSON.stringify(events)).not.toContain("FAKE-SECRET-CANARY");
  });
});
