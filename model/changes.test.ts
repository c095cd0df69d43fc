import { expect, test } from "vitest";
import { pairChanges } from "./changes.ts";

const resource = (address, id, more) => ({
  address,
  type: "t",
  mode: "managed",
  provider: "p",
  dependencies: [],
  attributes: { id },
  ...more,
});
const actions = (...args) =>
  pairChanges(...args).map(({ action, before, after }) => `${action} ${before?.address ?? ""}>${after?.address ?? ""}`);

test("a move is inferred only for a unique managed pair with a real id", () => {
  expect(actions([resource("a", "1")], [resource("b", "1")])).toEqual(["move a>b"]);
  for (const [before, after] of [
    [[resource("a", "none")], [resource("b", "none")]],
    [[resource("a", "1")], [resource("b", "1", { provider: "p#us" })]],
    [[resource("a", "1", { mode: "data" })], [resource("b", "1", { mode: "data" })]],
    [[resource("a", "1")], [resource("b", "1"), resource("c", "1")]],
  ]) {
    expect(actions(before, after).slice(0, 2)).toEqual(["delete a>", "create >b"]);
  }
});

test("a plan tells what two states cannot", () => {
  const [before, after] = [
    [resource("a", "none"), resource("b", "none", { tainted: true })],
    [resource("a", "none", { tainted: true }), resource("b", "none")],
  ];
  expect(
    actions(before, after, {
      moves: [
        ["a", "b"],
        ["b", "a"],
      ],
    }),
  ).toEqual(["move a>b", "move b>a"]);
  expect(actions(before, after, { replaces: ["b"] })).toEqual(["update a>a", "replace b>b"]);
  expect(actions(before, [], { forgets: ["a"] })).toEqual(["forget a>", "delete b>"]);
});

test("a new id at the same address is a replacement", () => {
  expect(actions([resource("a", "1"), resource("b", "2")], [resource("a", "3"), resource("b", "2")])).toEqual([
    "replace a>a",
  ]);
});
