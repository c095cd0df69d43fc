import { labelOf } from "../wording.ts";
import type { GraphView } from "./query.ts";

interface Notation {
  open: string[];
  close: string[];
  comment(text: string): string;
  group(id: string, label: string, members: string[]): string[];
  node(id: string, label: string): string;
  edge(from: string, to: string, label: string | undefined): string;
}

const quoteDot = (text: string): string =>
  `"${text
    .replace(/["\\]/g, "\\$&")
    .replace(/&/g, "&amp;")
    .replace(/\p{Cc}/gu, " ")}"`;
const quoteMermaid = (text: string): string =>
  `"${text.replace(/[^\p{L}\p{N} ._/[\]-]/gu, (char) => `#${char.codePointAt(0)};`)}"`;

const NOTATIONS: Record<"dot" | "mermaid", Notation> = {
  dot: {
    open: ["digraph statetape {", "  rankdir=RL", "  node [shape=box]"],
    close: ["}"],
    comment: (text) => `// ${text}`,
    group: (id, label, members) => [`subgraph cluster_${id} {`, `  label=${quoteDot(label)}`, ...members, "}"],
    node: (id, label) => `${id} [label=${quoteDot(label)}]`,
    edge: (from, to, label) => `${from} -> ${to}${label ? ` [style=dashed, label=${quoteDot(label)}]` : ""}`,
  },
  mermaid: {
    open: ["flowchart RL"],
    close: [],
    comment: (text) => `%% ${text}`,
    group: (id, label, members) => [`subgraph ${id}[${quoteMermaid(label)}]`, ...members, "end"],
    node: (id, label) => `${id}[${quoteMermaid(label)}]`,
    edge: (from, to, label) => (label ? `${from} -.->|${quoteMermaid(label)}| ${to}` : `${from} --> ${to}`),
  },
};

/** Each stack is a box. Arrows point at what is depended on, and are dashed between stacks. */
export function drawGraph({ nodes, edges, notSearched }: GraphView, format: keyof typeof NOTATIONS): string {
  const notation = NOTATIONS[format];
  const ids = new Map(nodes.map(({ id }, at) => [id, `n${at}`]));
  const groups = [...new Set(nodes.map(({ stack }) => stack))].flatMap((stack, at) => {
    const members = nodes.filter((node) => node.stack === stack);
    return notation.group(
      `s${at}`,
      stack,
      members.map((node) => `  ${notation.node(ids.get(node.id)!, labelOf(node))}`),
    );
  });
  const body = [
    ...notSearched.map(({ stack, reason }) => notation.comment(`${stack} was not searched: ${reason}`)),
    ...groups,
    ...edges
      .filter((edge) => !edge.implied)
      .map(({ from, to, path }) => notation.edge(ids.get(from)!, ids.get(to)!, path)),
  ];
  return `${[...notation.open, ...body.map((line) => `  ${line}`), ...notation.close].join("\n")}\n`;
}
