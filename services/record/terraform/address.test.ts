import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { folderWith, run } from "../../../test/harness.ts";
import { describeWith } from "../../../test/tools.ts";
import { Snapshot } from "../snapshot.ts";
import { formatAddress, parseProvider } from "./address.ts";
import { withShownValues } from "./shown-state.ts";

// As OpenTofu 1.11 spells them in a plan.
test.each([
  ['q"x', '"q\\"x"'],
  ["b\\s", '"b\\\\s"'],
  ["%{y}", '"%%{y}"'],
  ["a\nb", '"a\\nb"'],
  ["é 日本 😀", '"é 日本 😀"'],
  ["\u00a0\u200b\u{e0001}", '"\\u00a0\\u200b\\U000e0001"'],
  ["", '""'],
  ["0", '"0"'],
  [0, "0"],
])("the key %j", (key, spelled) => {
  expect(formatAddress({ module: "module.m[1]", mode: "data", type: "a_b", name: "x", key })).toBe(
    `module.m[1].data.a_b.x[${spelled}]`,
  );
});

const awkward = fc.constantFrom(...'"\\$%{}[].\n\r\t\x00\x7f \u00a0\u2028é😀', "\u{e0001}", "module.", '"]');
/** The tools escape a character that is newer than their Unicode tables, so these are from blocks that are full. */
const settled = fc
  .oneof(fc.nat(0x52f), fc.integer({ min: 0x4e00, max: 0x9fa5 }))
  .map((code) => String.fromCodePoint(code));
const keys = fc.string({ unit: fc.oneof(awkward, awkward, settled) });

/** HCL's quoting, one character at a time. */
function quote(key) {
  const spelled = [...key].map((char, at, chars) => {
    if ('"\\\n\r\t'.includes(char)) return JSON.stringify(char).slice(1, -1);
    if ("$%".includes(char) && chars[at + 1] === "{") return char + char;
    if (char === " " || !/[\p{C}\p{Z}]/u.test(char)) return char;
    const code = char.codePointAt(0);
    return code > 0xffff ? `\\U${code.toString(16).padStart(8, "0")}` : `\\u${code.toString(16).padStart(4, "0")}`;
  });
  return `"${spelled.join("")}"`;
}

test("any key is spelled as by plain quoting, and never hides where a module ends", () => {
  const holds = (outerKey, innerKey, index_key) => {
    const outer = `module.a[${quote(outerKey)}]`;
    const module = `${outer}.module.b[${quote(innerKey)}]`;
    const resources = [{ module, mode: "managed", type: "a_b", name: "x", instances: [{ index_key }] }];
    expect(withShownValues({ version: 4, resources }).values.root_module.child_modules).toMatchObject([
      {
        address: outer,
        child_modules: [{ address: module, resources: [{ address: `${module}.a_b.x[${quote(index_key)}]` }] }],
      },
    ]);
  };
  fc.assert(fc.property(keys, keys, keys, holds), { seed: 1, numRuns: 2000 });
});

describeWith(["tofu", "terraform"], "random keys", () => {
  test.each(["tofu", "terraform"])("are spelled as %s spells them", async (tool) => {
    const cwd = folderWith({
      "keys.json": fc.sample(keys, { seed: 1, numRuns: 100 }),
      "main.tf": 'resource "terraform_data" "x" { for_each = toset(jsondecode(file("keys.json"))) }',
    });
    expect(await run(tool, ["apply", "-auto-approve"], { cwd })).toMatchObject({ status: 0 });
    const shown = (await run(tool, ["show", "-json"], { cwd })).json().values.root_module.resources;
    const read = Snapshot.parse(readFileSync(join(cwd, "terraform.tfstate"))).snapshot.resources();
    expect(read.length).toBeGreaterThan(50);
    expect(new Set(read.map(({ address }) => address))).toEqual(new Set(shown.map(({ address }) => address)));
  });
});

test.each([
  ['provider["example.com/acme/aws"]', "example.com/acme/aws"],
  ['provider["example.com/acme/aws"].by_region["eu"]', 'example.com/acme/aws#by_region["eu"]'],
  ['module.provider.module.x.provider["example.com/acme/aws"].us', "example.com/acme/aws#us"],
  ["module.net.provider.google-beta.west", "google-beta#west"],
  [undefined, "a"],
])("the provider %s", (reference, provider) => {
  expect(parseProvider(reference, "a_b")).toBe(provider);
});
