import fc from "fast-check";
import { expect, it } from "vitest";
import { compareSpans } from "./compare.ts";

const spansOf = (flags) =>
  [...flags.map(Number).join("").matchAll(/1+/g)].map(({ 0: run, index }) => {
    return { policy: 0, address: "a", verdict: "fail", from: index + 1, to: index + run.length, introducedAt: [] };
  });

it("splits two versions' failures as comparing them at each deployment does", () => {
  const property = fc.property(
    fc.array(fc.tuple(fc.boolean(), fc.boolean()), { maxLength: 20, size: "max" }),
    (pairs) => {
      const where = (test) => spansOf(pairs.map(([a, b]) => test(a, b)));
      expect(
        compareSpans(
          where((a) => a),
          where((_, b) => b),
          () => "p",
        ),
      ).toEqual({
        added: where((a, b) => a && !b),
        removed: where((a, b) => b && !a),
        unchanged: where((a, b) => a && b),
      });
    },
  );
  fc.assert(property, { seed: 7 });
});
