import { allInstances } from "../../../model/dependencies.ts";
import { Problem } from "../../../model/problem.ts";
import type { ResourceName } from "../../../model/resource.ts";
import type { Core } from "../../core.ts";
import { matchesAddress } from "../../history/queries/names.ts";
import { type PointView, resolvePoint, viewPoint } from "../../history/queries/point.ts";
import type { NotSearched } from "../not-searched.ts";
import { type Direction, type Edge, FleetGraph } from "./fleet-graph.ts";
import { type Node, nodeId } from "./node.ts";
import { StackGraph } from "./stack-graph.ts";

const MAX_EDGES = 200_000;

export interface GraphRequest {
  at?: string | undefined;
  /** Where to start. Missing means every resource of the stack. */
  address?: string | undefined;
  direction: Direction | "both";
  depth?: number | undefined;
  /** Makes one node of the instances of each resource in the stack. */
  group?: boolean | undefined;
  /** The stacks that ids are followed into. */
  across: string[];
}

export interface GraphView {
  at: PointView;
  nodes: (Omit<ResourceName, "provider"> & { id: string; stack: string; distance: number; count: number })[];
  edges: { from: string; to: string; path?: string | undefined; implied?: boolean | undefined }[];
  notSearched: NotSearched[];
}

/** What can be reached from some resources. Their dependents, at any depth, are their blast radius. */
export async function queryGraph(core: Core, stack: string, request: GraphRequest): Promise<GraphView> {
  const { point, ...source } = await core.history.read(stack, (view) => {
    const point = resolvePoint(view.timeline, view.stream, request.at, core.now());
    return { point, stack, snapshot: point.state && view.snapshot(point.state), redactor: view.redactor };
  });
  const isStart = (address: string): boolean => matchesAddress(address, request.address);
  // An instance that is asked about stays apart from the others.
  const groupOf = (address: string): string =>
    isStart(address) === isStart(allInstances(address)) ? allInstances(address) : address;
  const home = await StackGraph.load(source, request.group ? groupOf : undefined);
  const start = home.nodes.filter(({ name }) => isStart(name.address));
  if (start.length === 0 && request.address !== undefined) {
    throw new Problem("not-found", `${request.address} is not in ${stack} at deployment ${point.deployment}`);
  }
  const fleet = new FleetGraph(
    core,
    request.across,
    request.at === undefined ? undefined : (point.instant ?? point.state?.time ?? 0),
  );
  fleet.add(stack, home);
  const notSearched = await fleet.notSearched();

  const reach: Reach = { distances: new Map(start.map((node) => [node, 0])), edges: new Map() };
  for (const direction of ["dependencies", "dependents"] as const) {
    if ([direction, "both"].includes(request.direction)) await walk(fleet, start, { ...request, direction }, reach);
  }
  const nodes = Array.from(reach.distances, ([node, distance]) => {
    const { address, deposed, type, mode } = node.name;
    return { id: nodeId(node), stack: node.stack, address, deposed, type, mode, distance, count: node.count };
  });
  const edges = Array.from(reach.edges.values(), (edge) => ({ ...edge, from: nodeId(edge.from), to: nodeId(edge.to) }));
  return { at: viewPoint(point), nodes, edges, notSearched };
}

interface Reach {
  distances: Map<Node, number>;
  edges: Map<string, Edge>;
}

async function walk(
  fleet: FleetGraph,
  start: Node[],
  { direction, depth = Infinity }: { direction: Direction; depth?: number | undefined },
  { distances, edges }: Reach,
): Promise<void> {
  const seen = new Set(start);
  for (let [frontier, distance] = [start, 1]; frontier.length > 0 && distance <= depth; distance++) {
    const reached: Node[] = [];
    for await (const some of fleet.edges(frontier, direction)) {
      for (const edge of some) {
        const key = `${nodeId(edge.from)}\n${nodeId(edge.to)}`;
        if (!edges.has(key)) edges.set(key, edge);
        const node = direction === "dependencies" ? edge.to : edge.from;
        if (seen.has(node)) continue;
        seen.add(node);
        reached.push(node);
        distances.set(node, Math.min(distance, distances.get(node) ?? distance));
      }
      if (edges.size > MAX_EDGES)
        throw new Problem(
          "too-large",
          `the graph has more than ${MAX_EDGES} edges; group its instances, or name an address or a depth`,
        );
    }
    frontier = reached;
  }
}
