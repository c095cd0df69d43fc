import { groupBy } from "../../model/groups.ts";
import { keyOf } from "../../model/resource.ts";
import type { Reply } from "../api/client.ts";
import { gapsOf, labelOf, NO_MATCH } from "../audit/wording.ts";
import { showChange, showPeriod } from "./history-text.ts";
import { plural, printable, showTime, table } from "./text.ts";

type Graph = Reply<"GET /stacks/{stack}/graph">;

function showNotSearched({ notSearched }: Pick<Graph, "notSearched">): string[] {
  return gapsOf(notSearched).map(printable);
}

export function showFound(result: Reply<"GET /find">): string[] {
  const { resources, instant } = result;
  const rows = resources.map((found) => {
    const { stack, from, to, since, until } = found;
    return [
      stack,
      keyOf(found),
      from === to ? from : `${from}-${to}`,
      showTime(since),
      until ? showTime(until) : "now",
    ];
  });
  return [
    `${plural(rows.length, "match", "matches")}${instant ? ` as of ${showTime(instant)}` : showPeriod(result)}`,
    ...showNotSearched(result),
    ...(rows.length > 0
      ? ["", ...table([["STACK", "ADDRESS", "DEPLOYMENTS", "SINCE", "UNTIL"], ...rows])]
      : [NO_MATCH]),
  ];
}

/** A question about a `path` wants its values, even those of a resource that comes or goes. */
export function showChanges(result: Reply<"GET /changes">, path: string | undefined): string[] {
  const lines = result.changes.flatMap((change, index, all) => {
    const { stack, deployment, time, actor, who } = change;
    const continues = all[index - 1]?.stack === stack && all[index - 1]?.deployment === deployment;
    const heading = printable(
      `${stack} deployment ${deployment}, ${showTime(time)}, ${actor}${who ? ` (${who})` : ""}`,
    );
    return [...(continues ? [] : ["", heading]), ...showChange(change, { withValues: path !== undefined })];
  });
  return [`${plural(result.changes.length, "change")}${showPeriod(result)}`, ...showNotSearched(result), ...lines];
}

export function showGraph(graph: Graph, { isWhole }: { isWhole: boolean }): string[] {
  const { nodes, edges, at } = graph;
  const home = nodes[0]?.stack;
  const names = new Map(
    nodes.map((node) => [node.id, node.stack === home ? labelOf(node) : `${node.stack}: ${labelOf(node)}`]),
  );
  const resources = nodes.reduce((sum, { count }) => sum + count, 0);
  const heading = `${plural(resources, "resource")} and ${plural(edges.length, "edge")} at deployment ${at.deployment}${at.instant ? `, as of ${showTime(at.instant)}` : ""}`;
  const drawn = edges.filter(({ implied }) => !implied);
  const rows = drawn.map(({ from, to, path }) => [names.get(from), names.get(to), path]);
  const body = isWhole
    ? ["", ...table([["RESOURCE", "DEPENDS ON", "BY ITS ID IN"], ...rows])]
    : [...showReach("Depends on", graph, names, "from"), ...showReach("Dependents (blast radius)", graph, names, "to")];
  return [heading, ...showNotSearched(graph), ...body];
}

/** The resources that edges lead to from the start, when each is entered at its `near` end. */
function showReach(title: string, { nodes, edges }: Graph, names: Map<string, string>, near: "from" | "to"): string[] {
  const far = near === "from" ? "to" : "from";
  const onward = groupBy(edges, (edge) => edge[near]);
  const seen = new Set(nodes.filter(({ distance }) => distance === 0).map(({ id }) => id));
  const rows: (string | undefined)[][] = [];
  for (const id of seen) {
    for (const edge of onward.get(id) ?? []) {
      if (seen.has(edge[far])) continue;
      seen.add(edge[far]);
      rows.push([names.get(edge[far]), edge.path && `joined by ${edge.path}`]);
    }
  }
  const size = nodes.reduce((sum, { id, distance, count }) => sum + (distance > 0 && seen.has(id) ? count : 0), 0);
  return rows.length > 0 ? ["", `${title}: ${size}`, ...table(rows, "    ")] : [];
}
