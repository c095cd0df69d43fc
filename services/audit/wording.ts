// What the CLI, the drawings and the web UI say in the same words.
import { groupBy } from "../../model/groups.ts";
import { keyOf } from "../../model/resource.ts";
import type { GraphView } from "./graph/query.ts";
import type { NotSearched } from "./not-searched.ts";

export const NO_MATCH = "A value must match in full, and secrets cannot be searched for.";

/** One sentence for each reason. */
export function gapsOf(notSearched: NotSearched[]): string[] {
  return Array.from(
    groupBy(notSearched, ({ reason }) => reason),
    ([reason, gaps]) => `Not searched: ${gaps.map(({ stack }) => stack).join(", ")} (${reason}).`,
  );
}

export function labelOf(node: GraphView["nodes"][number]): string {
  return node.count > 1 ? `${keyOf(node)} (${node.count})` : keyOf(node);
}
