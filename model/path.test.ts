import fc from "fast-check";
import { expect, test } from "vitest";
import { ANY, formatPath, isWithin, parsePath, parsePattern } from "./path.ts";

test("any path reads back as it was printed", () => {
  const step = fc.oneof(
    fc.nat(),
    fc.string({ unit: "binary", maxLength: 4 }),
    fc.constantFrom("*", "a.b", "0", '"]', "", "a b"),
  );
  fc.assert(
    fc.property(fc.array(step), (path) => void expect(parsePath(formatPath(path))).toEqual(path)),
    { seed: 1, numRuns: 1000 },
  );
});

test("paths are spelled as people expect", () => {
  expect(
    [
      ["tags", "Name"],
      ["ingress", 0, "from_port"],
      ["tags", "a.b"],
    ].map(formatPath),
  ).toEqual(["tags.Name", "ingress[0].from_port", 'tags["a.b"]']);
  expect(parsePattern("a[*].b.*")).toEqual(["a", ANY, "b", ANY]);
  expect(isWithin(["a", 3, "b", "c", 1], parsePattern("a[*].b"))).toBe(true);
  expect(() => parsePath("a..b")).toThrow("is not a path");
});
