import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../test/harness.ts";
import { allAreas } from "./areas.ts";
import { Config, limitSettings } from "./config.ts";

const load = (content) => Config.load(join(folderWith({ "c.yaml": content }), "c.yaml"), allAreas());

test.each([
  "\uFEFFmaxFileMegabytes: 7\r\n",
  '{\n\t"maxFileMegabytes": 7\n}',
  "maxFileMegabytes: 7\nstacks:\n  # shop: {}\n",
  "maxFileMegabytes: 7\nstacks:\n  shop:\n    # gate: {}\n",
  "maxFileMegabytes: 7\nstacks:\n  a: &shared {}\n  b: *shared\n",
])("reads %j", async (content) => {
  expect((await load(content)).get(limitSettings).maxFileMegabytes).toBe(7);
});

test.each([
  ["line 4: * starts an alias", "stacks:\n  a:\n    drift:\n      schedule: */5 * * * *\n"],
  ["line 2: * starts an alias", "stacks:\n  *-prod: {}\n"],
  ["line 2: a second document", "stacks: {}\n---\nstacks: {}\n"],
  ["line 1: this number would lose digits", "maxFileMegabytes: 012\n"],
  ['"stack"', "stack: {}\n"],
  ["utf-8", Buffer.from("\uFEFFstacks: {}\n", "utf16le")],
])("refuses with: %s", async (cause, content) => {
  await expect(load(content)).rejects.toThrow(cause);
});
