// Imports the history of a self-managed Pulumi backend, beside reading and parsing the same files.
//
// The history is the standard one, written as Pulumi writes it: indented, with inputs beside outputs. At each update
// every secret gets a new ciphertext, and a tenth of the resources change places with a neighbour, as they do when
// steps run in parallel. It takes 4.3 GB in the temporary folder; UPDATES=N shortens it. Each side runs in a new
// process, on a warm disk cache, and the best of three counts. Both must find the same resources in the last
// checkpoint, and statetape must see only the real changes.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SECRET, SIGNATURE } from "../services/record/pulumi/values.ts";
import { generateStates, STANDARD } from "./history.ts";
import {
  type Benchmark,
  duration,
  exec,
  folderBytes,
  megabytes,
  scratchFolder,
  statetape,
  times,
  timings,
} from "./measure.ts";

// biome-ignore lint/suspicious/noExplicitAny: these are a tool's own shapes, which differ for each type
type Json = any;

const UPDATES = Number(process.env.UPDATES ?? STANDARD.deployments);
const URN = "urn:pulumi:prod::shop::";
const CIPHERTEXT = "CIPHERTEXT";

const ROOT = JSON.stringify({
  urn: `${URN}pulumi:pulumi:Stack::shop-prod`,
  custom: false,
  type: "pulumi:pulumi:Stack",
});

const PEER = `
  const { readdirSync, readFileSync } = require("node:fs");
  let last;
  for (const name of readdirSync(".").sort()) {
    const file = JSON.parse(readFileSync(name, "utf8"));
    last = file.checkpoint ?? last;
  }
  console.log(last.latest.resources.length);`;

const camel = (name: string): string => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

function rename(value: Json): Json {
  if (Array.isArray(value)) return value.map(rename);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [camel(name), rename(item)]));
}

function urnOf(address: string): string {
  const [type, name] = address.split(".") as [string, string];
  return `${URN}aws:ec2/${camel(type.slice(4))}:${camel(type.slice(3))}::${name}`;
}

function resourceText({ type, name, instances: [{ attributes, dependencies }] }: Json): string {
  const outputs = rename(attributes);
  if (type === "aws_ssm_parameter") outputs.value = { [SIGNATURE]: SECRET, ciphertext: CIPHERTEXT };
  const isInput = ([key, value]: [string, Json]): boolean => value && value.length !== 0 && !/^(?:id|arn)$/.test(key);
  const inputs = Object.entries(outputs)
    .filter(isInput)
    .filter(([key], index) => index < 5 || /^(?:tags|value)$/.test(key));
  const urn = urnOf(`${type}.${name}`);
  const resource = {
    ...{ urn, custom: true, id: attributes.id, type: urn.split("::")[2] },
    ...{ inputs: { __defaults: [], ...Object.fromEntries(inputs) }, outputs },
    parent: `${URN}pulumi:pulumi:Stack::shop-prod`,
    dependencies: dependencies.map(urnOf),
    provider: `${URN}pulumi:providers:aws::default_7_48_0::0b4fafc8-28eb-4938-8f6c-3cffa0d27e3a`,
  };
  return JSON.stringify(resource, null, 4).replace(/^/gm, " ".repeat(16));
}

/** Returns the size of the checkpoints, and how many resources the last update really changed. */
function writeHistory(folder: string): { bytes: number; changed: number } {
  mkdirSync(folder, { recursive: true });
  let texts = new Map<string, string>();
  let [bytes, changed, seconds] = [0, 0, 1_700_000_000];
  for (const state of generateStates({ ...STANDARD, deployments: UPDATES })) {
    const blocks = state.slice(state.indexOf("[{") + 1, state.lastIndexOf("]")).split(/,(?=\{"mode":)/);
    changed = blocks.filter((block) => !texts.has(block)).length;
    texts = new Map(blocks.map((block) => [block, texts.get(block) ?? resourceText(JSON.parse(block))]));
    const items = [...texts.values()];
    for (let at = randomBytes(1)[0]! % 20; at + 1 < items.length; at += 2 + (randomBytes(1)[0]! % 37)) {
      [items[at], items[at + 1]] = [items[at + 1]!, items[at]!];
    }
    const list = [ROOT, ...items]
      .join(",\n")
      .replaceAll(CIPHERTEXT, () => `v1:${randomBytes(12).toString("base64")}:${randomBytes(50).toString("base64")}`);
    seconds += 3600;
    const latest = { manifest: { time: new Date(seconds * 1000).toISOString() }, resources: ["LIST"] };
    const wrapper = JSON.stringify({ version: 3, checkpoint: { stack: "organization/shop/prod", latest } }, null, 4);
    const checkpoint = wrapper.replace(/ *"LIST"/, () => list);
    const history = { kind: "update", startTime: seconds - 60, endTime: seconds, result: "succeeded" };
    writeFileSync(join(folder, `prod-${seconds}000000000.checkpoint.json`), checkpoint);
    writeFileSync(join(folder, `prod-${seconds}000000000.history.json`), JSON.stringify(history, null, 4));
    bytes += checkpoint.length;
  }
  return { bytes, changed };
}

const benchmark: Benchmark = async (report) => {
  const scratch = scratchFolder();
  const folder = join(scratch, ".pulumi/history/shop/prod");
  const { bytes, changed } = writeHistory(folder);

  let count = 0;
  const [peer] = await timings(3, () => {
    count = Number(exec(process.execPath, ["-e", PEER], { cwd: folder }));
  });
  const [own] = await timings(3, (round) =>
    statetape(["--data", join(scratch, `data-${round}`), "import", "prod", scratch]),
  );

  const data = join(scratch, "data-0");
  const size = folderBytes(data);
  const ask = (...args: string[]): Json => JSON.parse(statetape(["--data", data, "--json", ...args]));
  assert.equal(ask("state", "prod").resources.length, count);
  assert.equal(ask("diff", "prod", `${UPDATES - 1}`, `${UPDATES}`).changes.length, changed);

  const measure = `${UPDATES} Pulumi checkpoints, all ciphertexts changing`;
  report({
    measure: `Import ${measure}`,
    statetape: duration(own!),
    peer: `read and JSON.parse ${duration(peer!)}`,
    ratio: times(own! / peer!),
  });
  report({
    measure: `Data folder for ${measure}`,
    statetape: megabytes(size),
    peer: `raw ${megabytes(bytes)}`,
    ratio: `1/${Math.round(bytes / size)}`,
  });
};

export default benchmark;
