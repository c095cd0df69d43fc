import { describe, expect, it } from "vitest";
import { folderWith, run } from "../../test/harness.ts";
import { PLUGINS } from "../../test/lab.ts";
import { describeWith } from "../../test/tools.ts";
import { parsePath } from "../path.ts";
import { OWNERSHIP, SINGLE_OWNERS } from "./table.ts";

/** Every `[type, path]` that the table reads. */
function namesInTable() {
  const names = SINGLE_OWNERS.flatMap(({ type, key }) => key.map((path) => [type, path]));
  for (const { parents, attribute, children } of OWNERSHIP) {
    for (const { type, pointer, target, scope = [], restores, entries } of children) {
      const own = [pointer, ...scope.map(([name]) => name), ...(restores ? [restores] : [])];
      const record = (_, name) => void own.push(name);
      entries(new Proxy({}, { get: record, getOwnPropertyDescriptor: record }));
      // IAM is global, and a scope applies only where it has a value.
      const isScopeless = (name) => name === "region" && type.startsWith("aws_iam_");
      names.push(...own.filter((name) => !isScopeless(name)).map((name) => [type, name]));
      names.push(...parents.flatMap((parent) => [attribute, target].map((name) => [parent, name])));
    }
  }
  return names;
}

describe("the ownership table", () => {
  it("has one row for each attribute of a parent", () => {
    const rows = OWNERSHIP.flatMap(({ parents, attribute }) => parents.map((type) => `${type}.${attribute}`));
    expect(rows).toEqual([...new Set(rows)]);
  });
});

describeWith(["tofu", "provider:aws"], "the ownership table, beside the aws provider", () => {
  it("names only types and attributes that exist", { timeout: 300_000 }, async () => {
    const providers = { aws: { source: "registry.terraform.io/hashicorp/aws" } };
    const cwd = folderWith({ "main.tf.json": { terraform: { required_providers: providers } } });
    await run("tofu", ["init", `-plugin-dir=${PLUGINS}`], { cwd });
    const [{ resource_schemas }] = Object.values(
      (await run("tofu", ["providers", "schema", "-json"], { cwd })).json().provider_schemas,
    );
    const names = namesInTable().filter(([type]) => type.startsWith("aws_"));
    const missing = names.filter(([type, path]) => {
      const { attributes, block_types } = resource_schemas[type]?.block ?? {};
      return !(parsePath(path)[0] in { ...attributes, ...block_types });
    });
    expect(names.length).toBeGreaterThan(300);
    expect(missing).toEqual([]);
  });
});
