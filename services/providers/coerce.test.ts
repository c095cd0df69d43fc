import { describe, expect, it } from "vitest";
import { BigNumber, UNKNOWN } from "../../model/value.ts";
import { coerceBlock } from "./coerce.ts";
import { propose } from "./propose.ts";
import { blockOf, typeOfNested } from "./schema.ts";

const block = (fields) => blockOf(Object.entries(fields).map(([name, field]) => [name, { optional: true, ...field }]));
function nest(nesting, fields, more = {}) {
  const nested = { nesting, block: block(fields), isBlock: true, min: 0, max: 0, ...more };
  return { type: typeOfNested(nested), nested };
}

const SCHEMA = block({
  text: { type: "string" },
  count: { type: "number" },
  flag: { type: "bool" },
  arn: { type: "string", computed: true, optional: false },
  tags: { type: ["map", "string"] },
  zones: { type: ["set", "string"] },
  any: { type: "dynamic" },
  rule: nest("set", { port: { type: "number", required: true }, id: { type: "string", computed: true } }, { max: 2 }),
  timeouts: nest("single", { create: { type: "string" } }),
});

describe("coercion", () => {
  it("fills in what is not set", () => {
    expect(coerceBlock(SCHEMA, { text: null })).toEqual({
      text: null,
      count: null,
      flag: null,
      arn: null,
      tags: null,
      zones: null,
      any: null,
      rule: [],
      timeouts: null,
    });
  });

  it.each([
    ["text", true, "true"],
    ["text", 1.5, "1.5"],
    ["text", "e\u0301", "\u00e9"],
    ["count", "007", 7],
    ["count", "9007199254740993", new BigNumber("9007199254740993")],
    ["flag", "false", false],
    ["tags", { a: 1, b: null }, { a: "1" }],
    ["zones", ["b", "a", "b", null], ["a", "b"]],
    ["zones", [UNKNOWN, UNKNOWN], [UNKNOWN, UNKNOWN]],
    ["rule", { port: "22" }, [{ port: 22, id: null }]],
    ["timeouts", [{ create: "1m" }], { create: "1m" }],
    ["any", { a: [1] }, { value: { a: [1] }, type: ["object", { a: ["tuple", ["number"]] }] }],
  ])("converts %s from %j", (name, given, wanted) => {
    expect(coerceBlock(SCHEMA, { [name]: given })[name]).toEqual(wanted);
  });

  it.each([
    [{ txet: "x" }, "txet: there is no such attribute; did you mean text?"],
    [{ constructor: "x" }, "constructor: there is no such attribute"],
    [{ flag: "hunter2" }, "flag: expected true or false, not text"],
    [{ count: "" }, "count: expected a number, not text"],
    [{ zones: "a" }, "zones: expected a list, not text"],
    [{ tags: { a: [] } }, "tags.a: expected text, not a list"],
    [{ arn: "x" }, "arn: the provider sets it, so it cannot be given"],
    [{ rule: [{}] }, "rule[0].port: it is required"],
    [{ rule: [{ port: 1 }, { port: 2 }, { port: 3 }] }, "rule: at most 2 may be given"],
  ])("names what is wrong with %j", (given, message) => {
    expect(() => coerceBlock(SCHEMA, given)).toThrow(expect.objectContaining({ message }));
  });
});

describe("a proposed state", () => {
  it("keeps computed values, pairing the elements of a set by what is configured", () => {
    const prior = {
      ...coerceBlock(SCHEMA, { text: "old" }),
      arn: "arn",
      rule: [
        { port: 80, id: "a" },
        { port: 443, id: "b" },
      ],
    };
    const config = coerceBlock(SCHEMA, { rule: [{ port: 443 }, { port: 8080 }] });
    expect(propose(SCHEMA, prior, config)).toMatchObject({
      text: null,
      arn: "arn",
      rule: [
        { port: 443, id: "b" },
        { port: 8080, id: null },
      ],
    });
  });
});
