import { graphlib, layout } from "@dagrejs/dagre";
import type { Reply } from "../../../../api/client.ts";

type GraphReply = Reply<"GET /stacks/{stack}/graph">;

const NODE = { width: 216, height: 38 };

export interface Drawing {
  width: number;
  height: number;
  nodes: (GraphReply["nodes"][number] & typeof NODE & { x: number; y: number })[];
  edges: { from: string; to: string; line: string }[];
}

/** Dependencies go to the left of their dependents. A node's `x` and `y` are its top left corner. */
export function layOut({ nodes, edges }: Pick<GraphReply, "nodes" | "edges">): Drawing {
  const graph = new graphlib.Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 8, edgesep: 2, ranksep: 56, marginx: 16, marginy: 16 });
  for (const { id } of nodes) graph.setNode(id, { ...NODE });
  for (const { from, to } of edges) graph.setEdge(to, from, {});
  layout(graph);
  const corner = (id: string): { x: number; y: number } => {
    const { x, y } = graph.node(id);
    return { x: x - NODE.width / 2, y: y - NODE.height / 2 };
  };
  const line = (from: string, to: string): string => {
    const [start, end] = [graph.node(to), graph.node(from)];
    const [left, right] = [start.x + NODE.width / 2, end.x - NODE.width / 2];
    const middle = (left + right) / 2;
    return `M${left},${start.y} C${middle},${start.y} ${middle},${end.y} ${right},${end.y}`;
  };
  const { width, height } = graph.graph();
  return {
    width,
    height,
    nodes: nodes.map((node) => ({ ...node, ...NODE, ...corner(node.id) })),
    edges: edges.map(({ from, to }) => ({ from, to, line: line(from, to) })),
  };
}
