import fc from "fast-check";
import { expect, test } from "vitest";
import { Graveyard } from "./graveyard.ts";

const kind = "aws_route";
const indexing = { kind, name: "key", keysOf: ({ key }) => [key] };
const oldParent = { ofKind: () => [0], versions: new Map([[0, { written: () => 0 }]]) };

test("finds what a plain list has, through forgets and tidying", () => {
  const step = fc.tuple(fc.nat(9), fc.nat(60), fc.constantFrom("a", "b", "c"), fc.nat(40));
  const property = fc.property(fc.array(step, { minLength: 900, maxLength: 900 }), (steps) => {
    const graveyard = new Graveyard(oldParent);
    let plain = [];
    for (const [now, [choice, identity, key, age]] of steps.entries()) {
      const version = { kind, key, identity, ended: now };
      if (choice === 0) {
        graveyard.exhume(identity, version);
        plain = plain.filter((each) => each.identity !== identity);
      } else if (choice === 1) {
        const since = now - age * 10;
        const expected = plain.filter((each) => each.key === key && each.ended >= since);
        expect(graveyard.find(indexing, [key], since)).toEqual(expected);
      } else {
        graveyard.bury(identity, version, now);
        plain.push(version);
      }
    }
  });
  fc.assert(property, { seed: 3, numRuns: 10 });
});
