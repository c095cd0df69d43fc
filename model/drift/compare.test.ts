import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseJson } from "../json.ts";
import { formatPath } from "../path.ts";
import { Comparer } from "./compare.ts";

const rulings = (stored, observed, { type = "example_thing", sets } = {}) =>
  new Comparer(type, sets)
    .differences(stored, observed)
    .map((each) => `${formatPath(each.path)} ${each.class === "real" ? (each.item ?? "real") : each.rule}`);

describe("documents in texts", () => {
  const policy = (AWS, more = {}) => ({
    policy: JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", Principal: { AWS }, ...more }] }),
  });

  test("reordered principals are equivalent, and one more is drift", () => {
    expect(rulings(policy(["a", "b"]), policy(["b", "a"]))).toEqual(["policy equivalent-policy"]);
    expect(rulings(policy(["a", "b"]), policy(["a", "b", "c"]))).toEqual(["policy real"]);
  });

  test("a policy may come back in the cloud's own spelling", () => {
    const sent = policy(["123456789012"], { Action: ["s3:Get"], Condition: { Bool: { secure: true } } });
    const back = policy("arn:aws:iam::123456789012:root", {
      Sid: "",
      Action: "s3:Get",
      Condition: { Bool: { secure: ["true"] } },
    });
    expect(rulings(sent, back)).toEqual(["policy equivalent-policy"]);
    expect(rulings(policy("a"), policy("a", { Effect: "Deny" }))).toEqual(["policy real"]);
  });

  test("other JSON may be reformatted, but its lists keep their order", () => {
    expect(rulings({ a: '{"x":[1,2],"y":1}' }, { a: '{ "y": 1,\n "x": [1, 2] }' })).toEqual(["a json-format"]);
    expect(rulings({ a: '{"command":["a","b"]}' }, { a: '{"command":["b","a"]}' })).toEqual(["a real"]);
  });
});

test.each([
  [null, {}, ["tags null-against-empty"]],
  [null, [], ["tags null-against-empty"]],
  [{ a: "1" }, {}, ["tags.a real"]],
  [{}, { a: "" }, ["tags.a real"]],
  [true, null, ["tags real"]],
  [false, null, ["tags real"]],
  [null, false, ["tags real"]],
  [null, 0, ["tags real"]],
  [{ block: {} }, { allow: {} }, ["tags real"]],
  [null, true, ["tags real"]],
  [0, "", ["tags real"]],
])("%j against %j", (before, after, expected) => {
  expect(rulings({ tags: before }, { tags: after })).toEqual(expected);
});

test("a switch that only steers the provider may be filled in, but not turned on", () => {
  expect(rulings({ force_destroy: null }, { force_destroy: false })).toEqual(["force_destroy provider-switch"]);
  expect(rulings({ force_destroy: null }, { force_destroy: true })).toEqual(["force_destroy real"]);
});

describe("default tags", () => {
  const tagged = (tags, tags_all) => ({ tags, tags_all });

  test("one that shows up among the resource's own is no drift", () => {
    expect(rulings(tagged({}, { env: "t" }), tagged({ env: "t" }, { env: "t" }))).toEqual(["tags.env effective-tags"]);
    expect(rulings(tagged({ a: "1" }, null), tagged({ a: "1" }, { a: "1" }))).toEqual(["tags_all.a effective-tags"]);
  });

  test("losing one is real, and a change counts once", () => {
    expect(rulings(tagged({}, { env: "t" }), tagged({}, {}))).toEqual(["tags_all.env real"]);
    expect(rulings(tagged({ a: "1" }, { a: "1" }), tagged({ a: "2" }, { a: "2" }))).toEqual([
      "tags.a real",
      "tags_all.a effective-tags",
    ]);
    expect(rulings(tagged({ a: "1" }, { a: "1" }), tagged({ a: "1" }, { a: "2" }))).toEqual(["tags_all.a real"]);
  });
});

describe("values that change by themselves", () => {
  test("are volatile for their type alone, and hide no change beside them", () => {
    const [stored, observed] = [
      { latest_restorable_time: "1", port: 1 },
      { latest_restorable_time: "2", port: 2 },
    ];
    expect(rulings(stored, observed, { type: "aws_db_instance" })).toEqual([
      "latest_restorable_time changes-by-itself",
      "port real",
    ]);
    expect(rulings(stored, observed)).toEqual(["latest_restorable_time real", "port real"]);
    const type = "aws:rds/instance:Instance";
    expect(rulings({ latestRestorableTime: "1" }, { latestRestorableTime: "2" }, { type })).toEqual([
      "latestRestorableTime changes-by-itself",
    ]);
  });

  test("an etag is volatile at any depth, unless it is a content's hash or a tag", () => {
    const network = (etag, prefix) => ({ subnets: [{ name: "a", etag, prefix }] });
    const type = "azure-native:network:VirtualNetwork";
    expect(rulings(network("1", "x"), network("2", "x"), { type })).toEqual(["subnets[0].etag changes-by-itself"]);
    expect(rulings(network("1", "x"), network("2", "y"), { type })).toContain("subnets[0].prefix real");
    expect(rulings({ etag: "1" }, { etag: "2" }, { type: "aws_s3_object" })).toEqual(["etag real"]);
    expect(rulings({ tags: { etag: "1" } }, { tags: { etag: "2" } })).toEqual(["tags.etag real"]);
  });
});

describe("lists", () => {
  test("order counts unless the schema or the name says that it is a set", () => {
    expect(rulings({ layers: ["a", "b"] }, { layers: ["b", "a"] })).toEqual(["layers real"]);
    expect(rulings({ layers: ["a", "b"] }, { layers: ["b", "a"] }, { sets: [["layers"]] })).toEqual([
      "layers set-order",
    ]);
    expect(rulings({ subnetIds: ["a", "b"] }, { subnetIds: ["b", "a"] })).toEqual(["subnetIds set-order"]);
  });

  test("an insertion is one difference, and an item is followed by its name", () => {
    expect(rulings({ steps: ["b", "c"] }, { steps: ["a", "b", "c"] })).toEqual(["steps[0] added"]);
    const [a, b] = [
      { name: "a", size: 1 },
      { name: "b", size: 1 },
    ];
    expect(rulings({ disks: [b] }, { disks: [a, { ...b, size: 2 }] })).toEqual([
      "disks[1].size real",
      "disks[0] added",
    ]);
  });

  test("an item that moves past a changed one is not lost", () => {
    expect(rulings({ steps: [{ name: "a", n: 1 }, "b"] }, { steps: ["b", { name: "a", n: 2 }] })).toContain(
      "steps[1].n real",
    );
  });
});

test("integers above 2^53 differ by their last digit", () => {
  expect(rulings(parseJson('{"n":9007199254740992}'), parseJson('{"n":9007199254740993}'))).toEqual(["n real"]);
});

test("two values without empties have a real difference exactly when they are not equal", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("x", "y", 1, true),
      fc.array(tie("value"), { minLength: 1, maxLength: 3 }),
      fc.dictionary(fc.constantFrom("a", "name"), tie("value"), { minKeys: 1, noNullPrototype: true }),
    ),
  }));
  fc.assert(
    fc.property(value, value, (a, b) => {
      const isReal = new Comparer("t").differences({ v: a }, { v: b }).some((each) => each.class === "real");
      expect(isReal).toBe(!isDeepStrictEqual(a, b));
    }),
    { seed: 1, numRuns: 3000 },
  );
});
