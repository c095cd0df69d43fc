import { append } from "../../../model/groups.ts";
import type { Path } from "../../../model/path.ts";
import type { Redactor } from "../../../model/secrets/redactor.ts";
import { Pacer } from "../../pacer.ts";
import type { Snapshot } from "../../record/snapshot.ts";
import { absorb, type Node, nodeId, nodeOf } from "./node.ts";

/** A stack at one moment. It has no snapshot before its first state. */
export interface GraphSource {
  stack: string;
  snapshot: Snapshot | undefined;
  redactor: Redactor;
}

/** One stack's resources at one moment, with the look-ups that edges are found by. */
export class StackGraph {
  readonly #aliased = new Map<string, Node[]>();
  readonly #needing = new Map<string, Node[]>();
  readonly #identified = new Map<string, Node[]>();
  readonly #mentioning = new Map<string, [Node, Path][]>();

  private constructor(readonly nodes: Node[]) {}

  /** The instances to which `groupOf` gives one address are one node. */
  static async load(
    { stack, snapshot, redactor }: GraphSource,
    groupOf = (address: string): string => address,
  ): Promise<StackGraph> {
    const [nodes, pacer] = [new Map<string, Node>(), new Pacer()];
    for (const key of snapshot?.sortedKeys ?? []) {
      const node = nodeOf(stack, redactor.resource(snapshot!.resource(snapshot!.entries.get(key)!)));
      const name = { ...node.name, address: groupOf(node.name.address) };
      const id = nodeId({ ...node, name });
      const group = nodes.get(id);
      if (group) absorb(Object.assign(group, { name }), node);
      else nodes.set(id, node);
      if (pacer.due) await pacer.pause();
    }
    const graph = new StackGraph([...nodes.values()]);
    for (const node of graph.nodes) {
      graph.#index(node);
      if (pacer.due) await pacer.pause();
    }
    return graph;
  }

  dependencies(node: Node): Node[] {
    return [...node.needs].flatMap((need) => this.#aliased.get(need) ?? []).filter((other) => other !== node);
  }

  dependents(node: Node): Node[] {
    return node.aliases.flatMap((alias) => this.#needing.get(alias) ?? []).filter((other) => other !== node);
  }

  /** Terraform lists indirect dependencies too. Such an edge adds nothing to a drawing. */
  isImplied(dependent: Node, { aliases }: Node): boolean {
    const leadsThere = (via: Node): boolean => via !== dependent && aliases.some((alias) => via.needs.has(alias));
    return [...dependent.needs].some((need) => !aliases.includes(need) && this.#aliased.get(need)?.some(leadsThere));
  }

  identifiedBy(id: string): Node[] {
    return this.#identified.get(id) ?? [];
  }

  mentioning(id: string): [Node, Path][] {
    return this.#mentioning.get(id) ?? [];
  }

  #index(node: Node): void {
    for (const alias of node.aliases) append(this.#aliased, alias, node);
    for (const need of node.needs) append(this.#needing, need, node);
    for (const id of node.ids) append(this.#identified, id, node);
    for (const [text, path] of node.mentions) append(this.#mentioning, text, [node, path]);
  }
}
