import { graphlib, layout } from "@dagrejs/dagre";
import type { Box, Folded } from "./fold.ts";

type Point = { x: number; y: number };

const SIZE = { width: 212, height: 38 };
const MARGIN = 12;
const MIN_WIDTH = 1300;

export interface Drawing {
  width: number;
  height: number;
  /** `x` and `y` are the top left corner. */
  boxes: (Box & typeof SIZE & Point)[];
  edges: { from: string; to: string; line: string }[];
}

/** Dependencies go to the left of their dependents. Parts that are not connected fill rows, the largest first. */
export function layOut(folded: Folded): Drawing {
  const parts = partsOf(folded).map((part) => ({ part, graph: arrange(part) }));
  const rowWidth = Math.max(MIN_WIDTH, ...parts.map(({ graph }) => graph.graph().width));
  const drawing: Drawing = { width: 0, height: 0, boxes: [], edges: [] };
  let origin = { x: 0, y: 0 };
  for (const { part, graph } of parts) {
    const { width, height } = graph.graph();
    if (origin.x + width > rowWidth) origin = { x: 0, y: drawing.height };
    const place = ({ x, y }: Point, right = 0, down = 0): Point => ({
      x: origin.x + x + right,
      y: origin.y + y + down,
    });
    for (const box of part.boxes)
      drawing.boxes.push({ ...box, ...SIZE, ...place(graph.node(box.id), -SIZE.width / 2, -SIZE.height / 2) });
    for (const { from, to } of part.edges) {
      // Every other point of a long edge is the lane that it keeps to as it passes a column of boxes.
      const lanes = (graph.edge(to, from).points as Point[]).filter((_, index) => index % 2 === 0).slice(1, -1);
      const stops = [graph.node(to), ...lanes, graph.node(from)].map((stop) => place(stop));
      drawing.edges.push({ from, to, line: lineThrough(stops) });
    }
    drawing.width = Math.max(drawing.width, origin.x + width);
    drawing.height = Math.max(drawing.height, origin.y + height);
    origin.x += width;
  }
  return drawing;
}

function graphOf({ boxes, edges }: Folded): graphlib.Graph {
  const graph = new graphlib.Graph();
  for (const { id } of boxes) graph.setNode(id, { ...SIZE });
  for (const { from, to } of edges) graph.setEdge(to, from, {});
  return graph;
}

function partsOf(folded: Folded): Folded[] {
  const components: string[][] = graphlib.alg.components(graphOf(folded));
  components.sort((a, b) => b.length - a.length);
  return components.map((ids) => ({
    boxes: folded.boxes.filter(({ id }) => ids.includes(id)),
    edges: folded.edges.filter(({ from }) => ids.includes(from)),
  }));
}

function arrange(part: Folded): graphlib.Graph {
  const graph = graphOf(part);
  graph.setGraph({ rankdir: "LR", nodesep: 10, edgesep: 2, ranksep: 52, marginx: MARGIN, marginy: MARGIN });
  layout(graph);
  return graph;
}

/** Level through each column, and curved between them. */
function lineThrough([first, ...rest]: Point[]): string {
  const curves = rest.map(({ x, y }, index) => {
    const before = rest[index - 1] ?? first!;
    const middle = (before.x + x) / 2;
    return `H${before.x + SIZE.width / 2} C${middle},${before.y} ${middle},${y} ${x - SIZE.width / 2},${y}`;
  });
  return `M${first!.x},${first!.y} ${curves.join(" ")}`;
}
