// A graph that is too large to read is drawn with one box for many resources.

import { allInstances, dependencyName, moduleCalls } from "../../../../../model/dependencies.ts";
import { groupBy } from "../../../../../model/groups.ts";
import { keyOf } from "../../../../../model/resource.ts";
import type { Reply } from "../../../../api/client.ts";

type Graph = Pick<Reply<"GET /stacks/{stack}/graph">, "nodes" | "edges">;
type Node = Graph["nodes"][number];

/** Past these, a drawing cannot be read, and laying it out would hold up the page. */
export const MAX_BOXES = 200;
const MAX_EDGES = 500;
/** A graph that has to be folded is an overview, and is better for being short. */
const FEW_BOXES = 60;

/** What one box stands for, from fine to coarse. */
const LEVELS = ["instance", "resource", "module", "type"] as const;
export type Level = (typeof LEVELS)[number];

export interface Box {
  id: string;
  level: Level;
  /** A pattern for the addresses in it, a module or a type. */
  name: string;
  members: Node[];
  count: number;
}

export interface Folded {
  boxes: Box[];
  edges: { from: string; to: string }[];
}

/** The finest drawing that fits, if any does. What is around `address` is folded before what it names. */
export function fold(graph: Graph, address: string | undefined): Folded | undefined {
  const depth = address === undefined ? 0 : moduleCalls(`${address}.`).length;
  const ways = LEVELS.flatMap((near, rank) => LEVELS.slice(rank).map((far) => [near, far] as const));
  for (const limit of [FEW_BOXES, MAX_BOXES]) {
    for (const [near, far] of ways) {
      const groupFor = (node: Node): Group =>
        node.distance === 0 ? groupOf(node, near, depth) : groupOf(node, far, 0);
      const isWhole = far === "instance" && graph.nodes.every(({ count }) => count === 1);
      const folded = foldBy(graph, groupFor, isWhole ? MAX_BOXES : limit);
      if (folded) return folded;
    }
  }
  return undefined;
}

type Group = Pick<Box, "level" | "name">;

/** Of the modules that hold a resource, `depth` are left open. */
function groupOf(node: Node, level: Level, depth: number): Group {
  if (level === "instance") return { level, name: keyOf(node) };
  if (level === "type") return { level, name: node.type };
  const calls = moduleCalls(node.address);
  if (level === "module" && calls.length > depth) {
    return { level, name: calls.slice(0, depth).join("") + dependencyName(calls[depth]!).slice(0, -1) };
  }
  const inside = node.address.slice(calls.join("").length);
  return { level: "resource", name: [...calls.map((call) => call.slice(0, -1)), inside].map(allInstances).join(".") };
}

function foldBy({ nodes, edges }: Graph, groupFor: (node: Node) => Group, limit: number): Folded | undefined {
  const groups = groupBy(nodes, (node) => `${node.stack} ${node.distance === 0} ${groupFor(node).name}`);
  if (groups.size > limit) return undefined;
  const boxes = Array.from(groups, ([id, members]): Box => {
    const [first, count] = [members[0]!, members.reduce((sum, member) => sum + member.count, 0)];
    if (members.length > 1) return { id, members, count, ...groupFor(first) };
    return { id, members, count, level: count > 1 ? "resource" : "instance", name: first.address };
  });
  const boxOf = new Map(boxes.flatMap(({ id, members }) => members.map((member) => [member.id, id])));
  const between = new Map<string, Folded["edges"][number]>();
  for (const edge of edges) {
    const [from, to] = [boxOf.get(edge.from)!, boxOf.get(edge.to)!];
    if (from !== to && !edge.implied) between.set(`${from}\n${to}`, { from, to });
  }
  return between.size > MAX_EDGES ? undefined : { boxes, edges: [...between.values()] };
}
