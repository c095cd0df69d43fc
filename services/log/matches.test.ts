import { hash } from "node:crypto";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { refineMatches } from "./matches.ts";

const SEEDED = { seed: 20270104, numRuns: 100 };
const lines = (count, textOf) => Array.from({ length: count }, (_, i) => `    "line": "${textOf(i)}",\n`).join("");
const [varied, repetitive] = [lines(3000, (i) => hash("md5", `${i}`)), lines(8000, (i) => i % 7)];
const edits = fc.array(fc.tuple(fc.nat(140_000), fc.nat(300), fc.string({ maxLength: 300 })), { maxLength: 6 });

/** How many bytes are left to store, once every match has been checked. */
function unmatched(text, changes) {
  const edited = changes.reduce((all, [at, cut, added]) => all.slice(0, at) + added + all.slice(at + cut), text);
  // Neither starts at the start of its memory.
  const [bytes, base] = [Buffer.from(`..head${edited}`).subarray(2), Buffer.from(`.head${text}`).subarray(1)];
  let [end, rest] = [0, bytes.length];
  for (const { offset, baseOffset, length } of refineMatches(bytes, base, [{ offset: 0, baseOffset: 0, length: 4 }])) {
    expect(offset).toBeGreaterThanOrEqual(end);
    [end, rest] = [offset + length, rest - length];
    expect(bytes.subarray(offset, end).equals(base.subarray(baseOffset, baseOffset + length))).toBe(true);
  }
  return rest;
}

test("leaves about what was edited in a long text", () => {
  const property = fc.property(
    edits,
    (changes) => unmatched(varied, changes) <= Math.max(0, changes.length - 1) * 8200 + 300,
  );
  fc.assert(property, SEEDED);
});

test("gives only true matches in a text that repeats itself, and none for another text", () => {
  fc.assert(
    fc.property(edits, (changes) => void unmatched(repetitive, changes)),
    SEEDED,
  );
  expect(refineMatches(Buffer.alloc(50_000, "a"), Buffer.alloc(50_000, "b"), [])).toEqual([]);
});

test("searches no more for new text between reordered matches when the base is larger", () => {
  const searchedIn = (size) => {
    const matches = Array.from({ length: 20 }, (_, i) => ({
      offset: i * 10_000,
      baseOffset: i % 2 ? size - 1 : 0,
      length: 1,
    }));
    const search = vi.spyOn(Buffer.prototype, "lastIndexOf");
    refineMatches(Buffer.alloc(200_000, "a"), Buffer.alloc(size, "b"), matches);
    const searched = search.mock.contexts.reduce((sum, { length }) => sum + length, 0);
    search.mockRestore();
    return searched;
  };
  expect(searchedIn(1e6)).toBeGreaterThan(0);
  expect(searchedIn(4e6)).toBe(searchedIn(1e6));
});
