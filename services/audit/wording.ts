// What the CLI, the drawings and the web UI say in the same words.
import { keyOf } from "../../model/resource.ts";
import type { GraphView } from "./graph/query.ts";
import type { NotSearched } from "./not-searched.ts";

export const NO_MATCH = "A value must match in full, and secrets cannot be searched for.";

/** One sentence for each reason. */
export function gapsOf(notSearched: NotSearched[]): string[] {
  return [...new Set(notSearched.map(({ reason }) => reason))].map((reason) => {
    const stacks = notSearched.filter((gap) => gap.reason === reason).map(({ stack }) => stack);
    return `Not searched: ${stacks.join(", ")} (${reason}).`;
  });
}

export function labelOf(node: GraphView["nodes"][number]): string {
  return node.count > 1 ? `${keyOf(node)} (${node.count})` : keyOf(node);
}
