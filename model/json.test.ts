import fc from "fast-check";
import * as lossless from "lossless-json";
import { expect, test } from "vitest";
import { canonicalJson, parseJson, stringifyJson } from "./json.ts";
import { equal } from "./value.ts";

test("numbers keep their value through a parse and a print, as a lossless parser sees it", () => {
  const number = fc.oneof(
    fc.bigInt().map(String),
    fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
    fc.constantFrom("1e999", "0.12345678901234567890123"),
  );
  fc.assert(
    fc.property(number, fc.string(), (digits, text) => {
      const source = `{"text":${JSON.stringify(`${text}:${digits}`)},"n": [${digits}]}`;
      const [before, after] = [source, stringifyJson(parseJson(source))].map((json) => lossless.parse(json));
      expect(after.text).toBe(before.text);
      expect(lossless.compareNumber(after.n[0].value, digits)).toBe(0);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("integers that differ only past 2^53 are not equal", () => {
  expect(equal(parseJson("9007199254740992"), parseJson("9007199254740993"))).toBe(false);
  expect(equal(parseJson("[9007199254740993]"), parseJson("[ 9007199254740993 ]"))).toBe(true);
});

test.each(['{"password": hunter2hunter2}', "{12345678901234567890123: 1}", "[012345678901234567890123]"])(
  "refuses %s without quoting it",
  (text) => {
    expect(() => parseJson(text)).toThrow(/^it is not valid JSON$/);
  },
);

test("the canonical form ignores the order of members", () => {
  expect(canonicalJson({ b: [1, { d: 1, c: 2 }], a: null })).toBe('{"a":null,"b":[1,{"c":2,"d":1}]}');
});

test("a text with millions of escapes can lie beside a big number", () => {
  const text = 'a"b\n'.repeat(2e6);
  const value = parseJson(`{"text":${JSON.stringify(text)},"n":12345678901234567890}`);
  expect([value.text === text, value.n.digits]).toEqual([true, "12345678901234567890"]);
});
