import fc from "fast-check";
import { expect, test } from "vitest";
import { pairChanges } from "../../model/changes.ts";
import { checkpointOf, encrypted, resource } from "../../test/pulumi/states.ts";
import { withoutPause } from "../pacer.ts";
import { Snapshot } from "./snapshot.ts";

const WRITERS = {
  pulumi: (items) =>
    checkpointOf(
      items.map(({ name, value, old }) =>
        resource(
          `é,${name}`,
          { value, keys: name % 7 ? [] : [encrypted(), encrypted(value ? 24 : 30)] },
          { delete: old || undefined },
        ),
      ),
    ),
  "terraform, a block each": (items) =>
    terraform(items.map(({ name, value, old }) => block(`n${name}`, [instance({ name: name % 9, value, old })]))),
  "terraform, one block": (items) => terraform([block(`n${items[0]?.value}`, items.map(instance))]),
};
const terraform = (resources) => JSON.stringify({ version: 4, serial: 1, resources });
const block = (name, instances) => ({ mode: "managed", type: "a_b", name, instances });
const instance = ({ name, value, old }) => ({
  index_key: name,
  deposed: old ? "00000001" : undefined,
  attributes: { id: `id-${name}`, value },
});

const EDITS = {
  change: (items, i, j) => items.with(i, { ...items[i], value: j % 3 }),
  add: (items, i, j) => items.toSpliced(i, 0, { name: 100 + j, value: 0 }),
  remove: (items, i) => items.toSpliced(i, 1),
  swap: (items, i, j) => items.with(i, items[j]).with(j, items[i]),
  depose: (items, i) => items.with(i, { ...items[i], old: true }),
  repeat: (items, i, j) => items.toSpliced(j, 0, items[i]),
};
const edit = fc.tuple(fc.constantFrom(...Object.keys(EDITS)), fc.nat(100), fc.nat(100));
/** Each version is a few edits of an earlier one, and is cut against that. */
const history = fc.array(fc.tuple(fc.nat(2), fc.array(edit, { maxLength: 3 })), { minLength: 3, maxLength: 6 });

function attempt(bytes, previous) {
  try {
    return Snapshot.parse(bytes, previous);
  } catch (error) {
    return { error: error.message };
  }
}

const summary = (changes) => changes.map((change) => JSON.stringify(change)).sort();

test.each(Object.keys(WRITERS))("a state that is cut against another equals one cut alone (%s)", (writer) => {
  const property = fc.property(history, (versions) => {
    const first = Array.from({ length: 30 }, (_, name) => ({ name, value: 0 }));
    const known = [{ items: first, snapshot: Snapshot.parse(Buffer.from(WRITERS[writer](first))).snapshot }];
    for (const [back, edits] of versions) {
      const base = known.at(-1 - back) ?? known[0];
      const items = edits.reduce(
        (list, [kind, i, j]) => EDITS[kind](list, i % list.length, j % list.length),
        base.items,
      );
      const bytes = Buffer.from(WRITERS[writer](items));
      const [{ snapshot, matches, error }, alone] = [attempt(bytes, base.snapshot), attempt(bytes)];
      expect(error).toBe(alone.error);
      if (error) continue;

      for (const other of [base.snapshot, known[0].snapshot]) {
        const { before, after } = withoutPause(snapshot.changedSince(other));
        const plainly = pairChanges(other.resources(), alone.snapshot.resources());
        expect(summary(pairChanges(before, after))).toEqual(summary(plainly));
      }
      expect(snapshot.count).toBe(alone.snapshot.count);
      for (const id of ["id-3", "id-101", "id-é,3", "id-é,101"]) {
        expect(snapshot.identifiedBy(id)).toEqual(
          alone.snapshot.resources().filter((each) => each.attributes.id === id),
        );
      }
      const entries = [...alone.snapshot.entries];
      expect(JSON.stringify(entries.map(([key]) => [key, snapshot.entry(key)]))).toBe(JSON.stringify(entries));
      let end = 0;
      for (const { offset, baseOffset, length } of matches) {
        const isTrue = bytes
          .subarray(offset, offset + length)
          .equals(base.snapshot.bytes.subarray(baseOffset, baseOffset + length));
        expect(isTrue && offset >= end).toBe(true);
        end = offset + length;
      }
      known.push({ items, snapshot });
    }
  });
  fc.assert(property, { seed: 5, numRuns: 120 });
});

test("a new ciphertext is not parsed, but damage inside one is noticed", () => {
  const write = () => WRITERS.pulumi([{ name: 7, value: 1 }]);
  const { snapshot } = Snapshot.parse(Buffer.from(write()));
  expect(withoutPause(Snapshot.parse(Buffer.from(write()), snapshot).snapshot.changedSince(snapshot)).after).toEqual(
    [],
  );
  expect(() => Snapshot.parse(Buffer.from(write().replace("v1:", 'v":')), snapshot)).toThrow(/JSON/);
});
