import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import { stateOf } from "../../test/states.ts";
import { withoutPause } from "../pacer.ts";
import { Snapshot } from "./snapshot.ts";

const SEEDED = { seed: 20270102, numRuns: 300 };
const parse = (text, previous) => Snapshot.parse(Buffer.from(text), previous);
const attributesOf = (snapshot) => Object.fromEntries(snapshot.resources().map((r) => [r.address, r.attributes]));

const awkward = fc.constantFrom('"', "\\", "}", "]", ",", '"instances":[', "é", "😀", "\n", "");
const value = fc.oneof(
  fc.integer(),
  fc.array(awkward, { maxLength: 3 }).map((parts) => parts.join("")),
  fc.constant({ a: [{}] }),
);
const address = fc.tuple(
  fc.constantFrom("a_b.x", "a_b.y", "c_d.x", "data.a_b.x"),
  fc.constantFrom("", "[0]", "[1]", '["0"]'),
);
const resources = fc.dictionary(
  address.map((parts) => parts.join("")),
  fc.record({ v: value }),
  { noNullPrototype: true },
);
const version = fc.record({ resources, indent: fc.constantFrom(undefined, undefined, 2) });

describe("cutting a state", () => {
  test("equals a plain parse, whatever came before it, and its matches are true", () => {
    fc.assert(
      fc.property(fc.array(version, { minLength: 2, maxLength: 6 }), (versions) => {
        let [previous, carried] = [undefined, {}];
        for (const { resources, indent } of versions) {
          carried = { ...resources, ...Object.fromEntries(Object.entries(carried).slice(1)) };
          const { snapshot, matches } = parse(stateOf(carried, { indent }), previous);
          expect(attributesOf(snapshot)).toEqual(carried);
          let end = 0;
          for (const { offset, baseOffset, length } of matches) {
            expect(offset).toBeGreaterThanOrEqual(end);
            end = offset + length;
            expect(
              snapshot.bytes.subarray(offset, end).equals(previous.bytes.subarray(baseOffset, baseOffset + length)),
            ).toBe(true);
          }
          previous = snapshot;
        }
      }),
      SEEDED,
    );
  });

  test("never accepts what JSON.parse refuses, and fails only with a problem", () => {
    const text = stateOf({ "a_b.x[0]": { v: 'q"}' }, "a_b.x[1]": { v: [1, {}] }, "c_d.y": { v: 2 } }, { indent: 1 });
    const previous = parse(text).snapshot;
    const edit = fc.tuple(
      fc.nat(text.length),
      fc.nat(3),
      fc.constantFrom("", ",", "}", "]", "{", "[", '"', ":", "1", "\\", "null"),
    );
    fc.assert(
      fc.property(edit, fc.boolean(), ([at, removed, inserted], hinted) => {
        const damaged = text.slice(0, at) + inserted + text.slice(at + removed);
        let snapshot;
        try {
          snapshot = parse(damaged, hinted ? previous : undefined).snapshot;
        } catch (error) {
          expect(error).toBeInstanceOf(Problem);
          return;
        }
        const instances = (JSON.parse(damaged).resources ?? []).flatMap((block) => block.instances ?? []);
        expect(snapshot.resources().map((r) => r.attributes)).toEqual(instances.map((i) => i.attributes ?? {}));
      }),
      { ...SEEDED, numRuns: 5000 },
    );
  });

  test("finds little to store when one of many instances changes, moves or goes", () => {
    const all = Array.from({ length: 200 }, (_, i) => [`a_b.x[${i}]`, { id: `id-${i}`, text: "x".repeat(200) }]);
    const before = parse(stateOf(Object.fromEntries(all))).snapshot;
    for (const next of [
      all.with(50, [all[50][0], { id: "new" }]),
      all.toSpliced(7, 1),
      [...all.slice(100), ...all.slice(0, 100)],
    ]) {
      const { snapshot, matches } = parse(stateOf(Object.fromEntries(next)), before);
      expect(matches.reduce((rest, match) => rest - match.length, snapshot.bytes.length)).toBeLessThan(500);
    }
  });

  test("reads a shuffled state as a plain parse does, and stores little more than its order", () => {
    const resource = (i, text) => [i % 2 ? `a_b.x${i}` : `a_b.many[${i}]`, { id: `id-${i}`, text: text.repeat(300) }];
    const all = Array.from({ length: 80 }, (_, i) => resource(i, "x"));
    const order = fc.shuffledSubarray(all, { minLength: 70 });
    fc.assert(
      fc.property(order, order, fc.nat(69), (first, second, edited) => {
        const next = Object.fromEntries(second.with(edited, [second[edited][0], { ...second[edited][1], more: 1 }]));
        const before = parse(stateOf(Object.fromEntries(first))).snapshot;
        const { snapshot, matches } = parse(stateOf(next), before);
        expect(attributesOf(snapshot)).toEqual(next);
        const changed = Object.keys(next).filter((name) => name === second[edited][0] || !before.entries.has(name));
        expect(
          withoutPause(snapshot.changedSince(before))
            .after.map(({ address }) => address)
            .sort(),
        ).toEqual(changed.sort());
        const unmatched = matches.reduce((rest, match) => rest - match.length, snapshot.bytes.length);
        expect(unmatched).toBeLessThan(700 * (changed.length + 1));
      }),
      { ...SEEDED, numRuns: 50 },
    );
  });

  test("reads a state the same however it was saved", () => {
    const text = stateOf({ 'a_b.x["é"]': { id: "1", tags: { Name: "naïve" } } }, { indent: 2 });
    const sorted = (_, v) => (v?.constructor === Object ? Object.fromEntries(Object.entries(v).sort()) : v);
    for (const saved of [
      `\uFEFF${text}`,
      text.replaceAll("\n", "\r\n"),
      JSON.stringify(JSON.parse(text), sorted),
      text.replaceAll("é", "\\u00e9"),
    ]) {
      expect(parse(saved).snapshot.resources()).toEqual(parse(text).snapshot.resources());
    }
  });

  test.each([
    ["", "it is empty"],
    [stateOf({ "a_b.x": { id: "1" } }).slice(0, -20), "cut off"],
    ["<html>", "not a JSON object"],
    ['{"format_version":"1.0","values":{}}', "output of `show -json`"],
    ['{"format_version":"1.2","planned_values":{}}', "a plan, not a state"],
    [
      '{"version":3,"serial":1,"backend":{"type":"s3"},"modules":[{"path":["root"],"resources":{}}]}',
      "backend settings",
    ],
    ['{"version":5,"serial":1}', "version 5"],
    ['{"version":4,"serial":1,"resources":"none"}', '"resources" is not a list'],
    ['{"version":4,"serial":1,"resources":[{"type":"a","name":"b","instances":[{},{}]}]}', "lists a.b twice"],
    [`{"version":4,"serial":1,"outputs":${"[".repeat(100_000)}`, "nested more than 200"],
  ])("names what is wrong with %#", (text, cause) => {
    expect(() => parse(text)).toThrow(cause);
  });

  test("keeps a big integer, and a member named __proto__", () => {
    const attributes = '{"n":9007199254740993,"__proto__":{"a":1}}';
    const { snapshot } = parse(stateOf({ "a_b.x": { here: 1 } }).replace('{"here":1}', attributes));
    expect(Object.entries(snapshot.resources()[0].attributes)).toEqual(Object.entries(parseJson(attributes)));
    expect(snapshot.resources()[0].attributes.n.digits).toBe("9007199254740993");
  });

  test("rebuilds the flat attributes of version 3, with deposed objects and modules", () => {
    const attributes = {
      "tags.%": "1",
      "tags.a.b": "c",
      "rule.#": "1",
      "rule.123.port": "22",
      "rule.123.cidrs.#": "0",
    };
    const entry = {
      type: "a_b",
      primary: { id: "new", attributes },
      deposed: [{ id: "old" }],
      depends_on: ["c_d.y.*"],
    };
    const state = { version: 3, serial: 1, modules: [{ path: ["root", "m"], resources: { "a_b.x.2": entry } }] };
    expect(parse(JSON.stringify(state)).snapshot.resources()).toMatchObject([
      {
        address: "module.m.a_b.x[2]",
        dependencies: ["module.m.c_d.y"],
        attributes: { id: "new", tags: { "a.b": "c" }, rule: [{ port: "22", cidrs: [] }] },
      },
      { address: "module.m.a_b.x[2]", deposed: "00000001", attributes: { id: "old" } },
    ]);
  });
});
