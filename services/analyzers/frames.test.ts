import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, expect, it } from "vitest";
import { patchBetween } from "../../replay/analyzers/patch.ts";
import { appWith, planOf } from "../../test/analyzers.ts";
import { exampleFolder, folderWith, openApp } from "../../test/harness.ts";
import { marking } from "../../test/states.ts";
import { SECRET, SIGNATURE } from "../record/pulumi/values.ts";
import { planFrames } from "./plan-frames.ts";

const history = exampleFolder();
const original = (number, file) =>
  JSON.parse(readFileSync(join(history, String(number).padStart(2, "0"), file), "utf8"));

async function framesOf(app, stack = "s") {
  const response = await app.client.raw("GET /stacks/{stack}/frames", {
    params: { stack },
    query: { parts: "items,state,plan" },
  });
  return (await response.text())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .slice(0, -1);
}

function applyPatch(document, patch) {
  const root = { "": document };
  for (const { op, path, value } of structuredClone(patch)) {
    const steps = path.split("/");
    const last = steps.pop();
    const holder = steps.reduce((at, step) => at[step], root);
    if (op === "replace") holder[last] = value;
    else holder.splice(Number(last), ...(op === "add" ? [0, value] : [1]));
  }
  return root[""];
}

/** The originals of what `shown` hides. Anything else must be as it was. */
function hiddenIn(shown, value) {
  if (shown?.$secret || /^\(secret \w+\)$/.test(shown)) return [value];
  if (typeof shown !== "object" || shown === null) {
    expect(shown).toBe(value);
    return [];
  }
  expect(Object.keys(shown).sort()).toEqual(
    Object.keys(value)
      .filter((name) => name !== "private")
      .sort(),
  );
  return Object.keys(shown).flatMap((name) => hiddenIn(shown[name], value[name]));
}

let frames;
beforeAll(async () => {
  const app = await openApp();
  await app.import("s", history);
  frames = await framesOf(app);
});

it("gives each plan and state as the tool wrote it, but for its secrets", () => {
  const generated = original(15, "state.tfstate").resources.find(({ type }) => type === "random_password").instances[0]
    .attributes;
  let state;
  for (const frame of frames) {
    state = applyPatch(state, frame.state.patch);
    const hidden = [
      ...hiddenIn(state, original(frame.deployment, "state.tfstate")),
      ...hiddenIn(frame.plan.document, original(frame.deployment, "plan.json")),
    ];
    const isSecret = (text) => /CANARY|Q0FOQVJZ|^\$2a\$|^orders$/.test(text) || text.includes(generated.result);
    expect(hidden.length).toBeGreaterThan(10);
    expect(hidden.filter((value) => !isSecret(typeof value === "string" ? value : JSON.stringify(value)))).toEqual([]);
  }
  expect(frames).toHaveLength(15);
  expect(JSON.stringify(frames)).not.toMatch(new RegExp(`CANARY|Q0FOQVJZ|${generated.result}`));
});

it("hides short secrets wherever a plan repeats them", () => {
  const plan = {
    ...planOf([
      "x_y.a",
      { pin: "s1" },
      { pin: "s2", block: [{ code: 4711, open: "kept" }] },
      { after_sensitive: { pin: true, block: [{ code: true }] } },
    ]),
    planned_values: {
      outputs: { o: { value: "s3" } },
      root_module: { child_modules: [{ resources: [{ address: "x_y.a", type: "x_y", values: { pin: "s2" } }] }] },
    },
    output_changes: { o: { before: "s3", after: "s3", after_sensitive: true } },
    variables: { v: { value: "s4" }, db_password: { value: "s5" }, region: { value: "kept" } },
    configuration: {
      provider_config: { x: { expressions: { token: { constant_value: "s6" }, region: { constant_value: "kept" } } } },
      root_module: {
        variables: { v: { sensitive: true, default: "s4" } },
        outputs: { o: { sensitive: true, expression: { constant_value: "s3" } } },
        resources: [
          {
            mode: "managed",
            type: "x_y",
            name: "a",
            expressions: { pin: { constant_value: "s2" }, block: [{ code: { constant_value: 4711 } }] },
          },
        ],
        module_calls: {
          m: {
            expressions: { w: { constant_value: "s7" } },
            module: { variables: { w: { sensitive: true, default: "s8" } } },
          },
        },
      },
    },
  };
  const both = planFrames(Buffer.from(JSON.stringify(plan)), { parts: ["plan", "state", "values"] });
  expect(JSON.stringify(both)).not.toMatch(/"s\d"|:4711/);
  expect(hiddenIn(both[1].plan.document, plan)).not.toContain("kept");
});

it("hides short secrets in wrapped, flat and version 3 attributes", async () => {
  const app = await appWith({
    "terraform_data.a": {
      input: { value: "s1", type: "string" },
      password: { value: "s2", type: "string" },
      $instance: marking("input"),
    },
    "x_y.a": {
      $instance: {
        attributes: undefined,
        attributes_flat: { "user.#": "1", "user.123.password": "s3", "user.123.name": "kept" },
      },
    },
  });
  const object = { id: "i", attributes: { id: "i", password: "s4" } };
  const resources = {
    "x_y.a": { type: "x_y", primary: object, deposed: [{ id: "j", attributes: { password: "s5" } }] },
  };
  const modules = [{ path: ["root"], outputs: { o: { sensitive: true, value: "s6" } }, resources }];
  await app.write("s", JSON.stringify({ version: 3, serial: 2, lineage: "test", modules }));
  const [first, second] = await framesOf(app);
  expect(JSON.stringify([first, second])).not.toMatch(/"s\d"/);
  expect(JSON.stringify(first.state)).toContain("kept");
  expect(second.state.patch[0].value.modules[0].resources["x_y.a"].primary.id).toBe("i");
});

it("hides the secrets of a Pulumi export", async () => {
  const secret = { [SIGNATURE]: SECRET, plaintext: '"s1"' };
  const resource = { urn: "urn:pulumi:dev::p::x:y:Z::a", type: "x:y:Z", custom: true, id: "a" };
  const deployment = {
    secrets_providers: { type: "passphrase", state: { salt: "s2" } },
    resources: [{ ...resource, inputs: { pin: secret, open: "kept" }, outputs: { pin: "s1", password: "s3" } }],
    pending_operations: [{ type: "updating", resource: { ...resource, inputs: { pin: "s4" } } }],
  };
  const app = await openApp();
  await app.import("s", folderWith({ "export.json": { version: 3, deployment } }));
  const [frame] = await framesOf(app);
  expect(JSON.stringify(frame)).not.toMatch(/"s\d\b/);
  expect(frame.state.patch[0].value.deployment.resources[0].inputs.open).toBe("kept");
});

it("serves readers, but only their own stacks", async () => {
  const app = await appWith({});
  const status = async (stacks, name) =>
    (await app.request("/api/v1/stacks/s/frames", { token: await app.token("reader", stacks, name) })).status;
  expect([await status(["s"], "a"), await status(["t"], "b")]).toEqual([200, 403]);
});

it("patches any list into any other", () => {
  const pool = Array.from({ length: 8 }, (_, n) => ({ n, inner: [{ n }] }));
  const lists = fc.shuffledSubarray(pool);
  fc.assert(
    fc.property(lists, lists, (a, b) => {
      expect(applyPatch(structuredClone({ list: a }), patchBetween({ list: a }, { list: b }))).toEqual({ list: b });
    }),
    { seed: 1, numRuns: 500 },
  );
});
