import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { canonicalJson, parseJson, stringifyJson } from "../../model/json.ts";
import { BigNumber, UNKNOWN } from "../../model/value.ts";
import { decodeValue, encodeValue } from "./codec.ts";

const names = fc.oneof(
  fc.string({ unit: "grapheme", maxLength: 12 }),
  fc.constantFrom("__proto__", "constructor", "ninechars"),
);
const entries = (values) => fc.uniqueArray(fc.tuple(names, values), { selector: ([name]) => name, maxLength: 4 });
const { type: types, concrete } = fc.letrec((tie) => {
  const over = (inner, ...leaves) =>
    fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("string", "number", "bool", ...leaves),
      fc.tuple(fc.constantFrom("list", "set", "map"), inner),
      entries(inner).map((members) => ["object", Object.fromEntries(members)]),
      fc.array(inner, { maxLength: 3 }).map((items) => ["tuple", items]),
    );
  return { type: over(tie("type"), "dynamic"), concrete: over(tie("concrete")) };
});
const numbers = fc.oneof(
  fc.maxSafeInteger(),
  fc.integer({ min: -300, max: 70_000 }),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0),
  fc.bigInt({ min: -(2n ** 70n), max: 2n ** 70n }).map((big) => parseJson(String(big))),
  fc.constantFrom(0.1, 2 ** 31, 2 ** 32, new BigNumber("0.12345678901234567890123")),
);

function valuesOf(type) {
  const known = () => {
    if (type === "dynamic") return concrete.chain((inner) => valuesOf(inner).map((value) => ({ value, type: inner })));
    if (typeof type === "string")
      return {
        string: fc.string({ unit: "binary", maxLength: 300, size: "max" }),
        number: numbers,
        bool: fc.boolean(),
      }[type];
    const [kind, inner] = type;
    if (kind === "tuple") return fc.tuple(...inner.map(valuesOf));
    if (kind === "map") return entries(valuesOf(inner)).map(Object.fromEntries);
    if (kind !== "object") return fc.array(valuesOf(inner), { maxLength: 4 });
    return fc
      .tuple(...Object.entries(inner).map(([name, t]) => valuesOf(t).map((value) => [name, value])))
      .map(Object.fromEntries);
  };
  return fc.oneof({ weight: 8, arbitrary: known() }, { weight: 1, arbitrary: fc.constantFrom(null, UNKNOWN) });
}

const cases = types.chain((type) => fc.tuple(fc.constant(type), valuesOf(type)));

/** Visits a value by its type, and builds something from its parts. */
function fold(type, value, make) {
  if (value === null || value === UNKNOWN || (typeof type === "string" && type !== "dynamic"))
    return make.leaf(value, type);
  if (type === "dynamic") return make.dynamic(value.type, fold(value.type, value.value, make));
  const [kind, inner] = type;
  const part = (item, key) => fold(kind === "object" || kind === "tuple" ? inner[key] : inner, item, make);
  if (Array.isArray(value)) return make.list(value.map(part), kind);
  return make.map(Object.entries(value).map(([key, item]) => [key, part(item, key)]));
}

/** The same text for values that differ only in the order of their sets. */
const meaning = (type, value) =>
  fold(type, value, {
    leaf: (leaf) => stringifyJson(leaf),
    dynamic: (inner, text) => `${canonicalJson(inner)}:${text}`,
    list: (items, kind) => `[${kind === "set" ? items.sort() : items}]`,
    map: (members) => `{${members.map(([key, text]) => `${JSON.stringify(key)}=${text}`).sort()}}`,
  });

/** A plain writer of MessagePack, with the widest form of everything, and sets and maps backwards. */
function write(type, value) {
  const sized = (code, size, parts) =>
    Buffer.concat([Buffer.of(code, size >>> 24, size >>> 16, size >>> 8, size), ...parts]);
  const text = (string, code = 0xdb) => sized(code, Buffer.byteLength(string), [Buffer.from(string)]);
  const eight = (code, method, number) => {
    const bytes = Buffer.alloc(9, code);
    bytes[method](number, 1);
    return bytes;
  };
  const number = (leaf) => {
    const digits = stringifyJson(leaf);
    if (/^-?\d{1,18}$/.test(digits)) return eight(0xd3, "writeBigInt64BE", BigInt(digits));
    return typeof leaf === "number" && digits.length % 2 ? eight(0xcb, "writeDoubleBE", leaf) : text(digits);
  };
  return fold(type, value, {
    leaf(leaf, kind) {
      if (leaf === null) return Buffer.of(0xc0);
      // An unknown with refinements.
      if (leaf === UNKNOWN) return Buffer.of(0xc7, 3, 12, 0x81, 1, 0xc2);
      return kind === "number" ? number(leaf) : kind === "bool" ? Buffer.of(leaf ? 0xc3 : 0xc2) : text(leaf);
    },
    dynamic: (inner, bytes) => sized(0xdd, 2, [text(JSON.stringify(inner), 0xc6), bytes]),
    list: (items, kind) => sized(0xdd, items.length, kind === "set" ? items.reverse() : items),
    map: (members) =>
      sized(
        0xdf,
        members.length,
        members.reverse().flatMap(([key, bytes]) => [text(key), bytes]),
      ),
  });
}

describe("the value codec", () => {
  const options = { seed: 4, numRuns: 1000 };

  it("reads what a plain writer wrote", () => {
    const holds = ([type, value]) =>
      void expect(meaning(type, decodeValue(type, write(type, value)))).toBe(meaning(type, value));
    fc.assert(fc.property(cases, holds), options);
  });

  it("writes the same value as a plain writer, whatever the order of its sets", () => {
    const read = (type, bytes) => canonicalJson(decodeValue(type, bytes));
    const holds = ([type, value]) =>
      void expect(read(type, encodeValue(type, value))).toBe(read(type, write(type, value)));
    fc.assert(fc.property(cases, holds), options);
  });

  it.each([
    [UNKNOWN, "d40000"],
    [0.1, "a3302e31"],
    [2 ** 40, "cf0000010000000000"],
    [-(2 ** 40), "d3ffffff0000000000"],
  ])("writes the number %s so that no digit changes", (value, hex) => {
    expect(Buffer.from(encodeValue("number", value)).toString("hex")).toBe(hex);
  });

  it("refuses a value of another type", () => {
    expect(() => decodeValue(["list", "bool"], encodeValue(["list", "string"], ["x"]))).toThrow("does not fit");
  });
});
