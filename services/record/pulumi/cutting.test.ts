import fc from "fast-check";
import { expect, test } from "vitest";
import { pairChanges } from "../../../model/changes.ts";
import { checkpointOf, encrypted, resource } from "../../../test/pulumi/states.ts";
import { Snapshot } from "../snapshot.ts";

const item = fc.record({
  name: fc.constantFrom("a", "b", "c,d", "é", "f", "g"),
  value: fc.constantFrom("x", "y", "a longer one"),
  secrets: fc.array(fc.constantFrom(24, 30), { maxLength: 2 }),
  old: fc.boolean(),
});
const bytesOf = (items) =>
  Buffer.from(
    checkpointOf(
      items.map(({ name, value, secrets, old }) =>
        resource(name, { value, keys: secrets.map(encrypted) }, { delete: old || undefined }),
      ),
    ),
  );

test("cutting against the state before gives what cutting alone does", () => {
  const histories = fc
    .array(item, { maxLength: 8 })
    .chain((items) =>
      fc.array(fc.tuple(fc.shuffledSubarray(items), fc.array(item, { maxLength: 2 })), { minLength: 2, maxLength: 4 }),
    );
  const property = fc.property(histories, (history) => {
    let previous;
    for (const [kept, added] of history) {
      const bytes = bytesOf([...kept, ...added]);
      const { snapshot, matches } = Snapshot.parse(bytes, previous);
      const alone = Snapshot.parse(bytes).snapshot;
      expect(snapshot.resources()).toEqual(alone.resources());
      const { before, after } = snapshot.changedSince(previous);
      const plainly = pairChanges(previous?.resources() ?? [], alone.resources());
      expect(new Set(pairChanges(before, after))).toEqual(new Set(plainly));
      let end = 0;
      for (const { offset, baseOffset, length } of matches) {
        expect(offset).toBeGreaterThanOrEqual(end);
        end = offset + length;
        expect(bytes.subarray(offset, end).equals(previous.bytes.subarray(baseOffset, baseOffset + length))).toBe(true);
      }
      previous = snapshot;
    }
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});

test("damage inside a ciphertext is noticed, and a new one is not parsed", () => {
  const items = [{ name: "a", value: "x", secrets: [24], old: false }];
  const { snapshot } = Snapshot.parse(bytesOf(items));
  expect(Snapshot.parse(bytesOf(items), snapshot).snapshot.changedSince(snapshot).after).toEqual([]);
  const damaged = Buffer.from(bytesOf(items).toString().replace("v1:", 'v":'));
  expect(() => Snapshot.parse(damaged, snapshot)).toThrow(/JSON/);
});
