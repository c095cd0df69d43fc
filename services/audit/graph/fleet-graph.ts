import { formatPath, type Path } from "../../../model/path.ts";
import type { Core } from "../../core.ts";
import type { StateRow, Timeline } from "../../history/timeline.ts";
import { Pacer } from "../../pacer.ts";
import { encrypted, type NotSearched } from "../not-searched.ts";
import { anywhere, identifiedBy } from "../search/condition.ts";
import { shortlist } from "../search/shortlist.ts";
import { isReference } from "./joins.ts";
import type { Node } from "./node.ts";
import { StackGraph } from "./stack-graph.ts";

/** How many look-ups in the index are made between two chances to pause. */
const PROBES = 2000;

export type Direction = "dependencies" | "dependents";

/** `from` depends on `to`. Between stacks, `path` is where it holds the other's id. */
export interface Edge {
  from: Node;
  to: Node;
  path?: string | undefined;
  implied?: boolean | undefined;
}

/** The graphs of several stacks at one instant. One is loaded only when the search index says that an id leads to it. */
export class FleetGraph {
  readonly #graphs = new Map<string, StackGraph>();

  /** With no `instant`, each stack is taken as it is now. */
  constructor(
    private readonly core: Core,
    private readonly stacks: string[],
    private readonly instant: number | undefined,
  ) {}

  add(stack: string, graph: StackGraph): void {
    this.#graphs.set(stack, graph);
  }

  async notSearched(): Promise<NotSearched[]> {
    const { history } = this.core;
    const { opaque } = await shortlist(this.core, this.stacks, []);
    const isOpaque = (stack: string): boolean =>
      this.#state(history.timeline(history.stack(stack)))?.resources === null;
    return opaque.filter((stack) => !this.#graphs.has(stack) && isOpaque(stack)).map((stack) => encrypted(stack, 1));
  }

  /** The edges that lead on from some nodes. */
  async *edges(nodes: Node[], direction: Direction): AsyncGenerator<Edge[]> {
    const pacer = new Pacer();
    const others = await this.#joinedTo(nodes, direction, pacer);
    for (const node of nodes) {
      const graph = this.#graphs.get(node.stack)!;
      const pairs = graph[direction](node).map((other) =>
        direction === "dependencies" ? { from: node, to: other } : { from: other, to: node },
      );
      yield pairs.map((pair) => ({ ...pair, implied: graph.isImplied(pair.from, pair.to) || undefined }));
      for (const other of others) if (other !== graph) yield this.#joins(node, other, direction);
      if (pacer.due) await pacer.pause();
    }
  }

  #joins(node: Node, other: StackGraph, direction: Direction): Edge[] {
    const join = (id: string, from: Node, path: Path, to: Node): Edge[] => {
      // A stack that has such a resource of its own means that one.
      const isLocal = this.#graphs
        .get(from.stack)!
        .identifiedBy(id)
        .some(({ name }) => name.type === to.name.type);
      return !isLocal && isReference(id, from.name, path, to.name) ? [{ from, to, path: formatPath(path) }] : [];
    };
    return direction === "dependencies"
      ? node.mentions.flatMap(([id, path]) => other.identifiedBy(id).flatMap((owner) => join(id, node, path, owner)))
      : node.ids.flatMap((id) => other.mentioning(id).flatMap(([holder, path]) => join(id, holder, path, node)));
  }

  async #joinedTo(nodes: Node[], direction: Direction, pacer: Pacer): Promise<StackGraph[]> {
    const texts = nodes.flatMap((node) =>
      direction === "dependents" ? node.ids : node.mentions.map(([text]) => text),
    );
    const values = [...new Set(texts)];
    const conditionFor = direction === "dependents" ? anywhere : identifiedBy;
    for (let start = 0; start < values.length; ) {
      const unloaded = this.stacks.filter((stack) => !this.#graphs.has(stack));
      if (unloaded.length === 0) break;
      const end = start + Math.ceil(PROBES / unloaded.length);
      const { candidates } = await shortlist(this.core, unloaded, [conditionFor(values.slice(start, end))]);
      for (const stack of candidates) this.add(stack, await this.#load(stack));
      start = end;
      await pacer.pause();
    }
    return [...this.#graphs.values()];
  }

  async #load(stack: string): Promise<StackGraph> {
    const source = await this.core.history.read(stack, (view) => {
      const state = this.#state(view.timeline);
      return {
        stack,
        snapshot: state && state.resources !== null ? view.snapshot(state) : undefined,
        redactor: view.redactor,
      };
    });
    return StackGraph.load(source);
  }

  #state(timeline: Timeline): StateRow | undefined {
    return this.instant === undefined ? timeline.state() : timeline.stateAtTime(this.instant);
  }
}
