import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import catalogue from "./index.ts";

it("documents each built-in policy, with its severity", () => {
  const page = readFileSync(new URL("../../docs/built-in-policies.md", import.meta.url), "utf8");
  const documented = Array.from(
    page.matchAll(/^\| `([^`]+)` +\| (\w+) +\|/gm),
    ([, name, severity]) => `${name} ${severity}`,
  );
  expect(documented.sort()).toEqual(catalogue.map(({ name, severity = "medium" }) => `${name} ${severity}`).sort());
});
