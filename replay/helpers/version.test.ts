import { expect, it } from "vitest";
import { compareVersions, isVersion } from "./version.ts";

it("orders versions as Semantic Versioning does", () => {
  const ordered = [
    "0.9",
    "1.0.0-1",
    "1.0.0-alpha",
    "1.0.0-alpha.2",
    "1.0.0-alpha.11",
    "1.0.0-alpha.beta",
    "1.0.0-rc.1",
    "1.0.0",
    "1.9.0",
    "1.10.0",
    "1.10.0.1",
    "v2",
    "9007199254740992",
    "9007199254740993",
  ];
  for (const [i, a] of ordered.entries()) {
    expect(ordered.map((b) => compareVersions(a, b))).toEqual(ordered.map((_, j) => Math.sign(i - j)));
  }
});

it.each([
  ["1.2", "1.2.0"],
  ["v1.2.3", "1.2.3+build.7"],
  ["1.02", "1.2"],
  [14, "14.0"],
])("finds %s and %s equal", (a, b) => {
  expect(compareVersions(a, b)).toBe(0);
});

it.each(["", "latest", "1..2", "1.x"])("refuses %j", (text) => {
  expect(isVersion(text)).toBe(false);
  expect(() => compareVersions(text, "1")).toThrow("is not a version");
});
