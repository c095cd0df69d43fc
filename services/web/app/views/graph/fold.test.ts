import { expect, test } from "vitest";
import { fold } from "./fold.ts";

/** `size` resources, each of which depends on one VPC. */
function graphOf(size, addressOf, isNamed = () => true) {
  const nodeOf = (address) => {
    const type = /\baws_\w+/.exec(address)[0];
    return { id: address, stack: "s", address, type, count: 1, distance: isNamed(address) ? 0 : 1 };
  };
  const nodes = Array.from({ length: size }, (_, n) => nodeOf(addressOf(n)));
  return {
    nodes: [nodeOf("aws_vpc.main"), ...nodes],
    edges: nodes.map(({ id }) => ({ from: id, to: "aws_vpc.main" })),
  };
}

const boxesOf = (...args) => fold(...args).boxes.map(({ name, count }) => `${name} ${count}`);

test("a graph that fits is drawn whole", () => {
  expect(fold(graphOf(199, (n) => `aws_eip.a[${n}]`)).boxes).toHaveLength(200);
});

test.each([
  [(n) => `module.m["${n}"].aws_eip.a[0]`, "module.m[*].aws_eip.a[*] 900"],
  [(n) => `module.m.module.n${n}.aws_eip.a`, "module.m 900"],
  [(n) => `module.m${n}.aws_eip.a`, "aws_eip 900"],
])("a large one is folded no more than it must be: %#", (addressOf, box) => {
  const graph = graphOf(900, addressOf);
  expect(boxesOf(graph)).toEqual(["aws_vpc.main 1", box]);
  expect(fold(graph).edges).toHaveLength(1);
});

test("a module that is asked about is opened, and the rest is folded first", () => {
  const isNamed = (address) => address.startsWith("module.m.");
  const nested = graphOf(900, (n) => `module.m.module.n${n % 2}.aws_eip.a${n}`, isNamed);
  expect(boxesOf(nested, "module.m")).toEqual(["aws_vpc.main 1", "module.m.module.n0 450", "module.m.module.n1 450"]);
  const few = graphOf(900, (n) => `module.${n < 2 ? "m" : "z"}.aws_eip.a${n}`, isNamed);
  expect(boxesOf(few, "module.m").slice(1)).toEqual(["module.m.aws_eip.a0 1", "module.m.aws_eip.a1 1", "module.z 898"]);
});
