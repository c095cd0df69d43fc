import { dependencyName, isInScope } from "../../../model/dependencies.ts";
import { eachLeaf, type Path } from "../../../model/path.ts";
import { cloudIdOf, keyOf, type Resource, type ResourceName } from "../../../model/resource.ts";
import type { Redactor } from "../../../model/secrets/redactor.ts";
import { Pacer } from "../../pacer.ts";
import type { Snapshot } from "../../record/snapshot.ts";

const MAX_ID_LENGTH = 2048;

export interface Node {
  stack: string;
  name: ResourceName;
  /** Its id and ARN, if it is a current managed resource and they are not hidden. */
  ids: string[];
  /** The texts in it that could be another resource's id, and where they stand. */
  mentions: [text: string, path: Path][];
  dependencyNames: Set<string>;
}

/** One stack's resources at one moment, with the look-ups that edges are found by. */
export class StackGraph {
  readonly nodes: Node[] = [];
  readonly #named = new Map<string, Node[]>();
  readonly #needing = new Map<string, Node[]>();
  readonly #identified = new Map<string, Node[]>();
  readonly #mentioning = new Map<string, [Node, Path][]>();

  static async load(stack: string, snapshot: Snapshot | undefined, redactor: Redactor): Promise<StackGraph> {
    const [graph, pacer] = [new StackGraph(), new Pacer()];
    for (const key of snapshot?.sortedKeys ?? []) {
      graph.#add(nodeOf(stack, redactor.resource(snapshot!.resource(snapshot!.entries.get(key)!))));
      if (pacer.due) await pacer.pause();
    }
    return graph;
  }

  dependencies(node: Node): Node[] {
    const named = [...node.dependencyNames].flatMap((name) => this.#named.get(name) ?? []);
    return named.filter((other) => other !== node && isInScope(node.name.address, other.name.address));
  }

  dependents(node: Node): Node[] {
    const needing = namesOf(node).flatMap((name) => this.#needing.get(name) ?? []);
    return needing.filter((other) => other !== node && isInScope(other.name.address, node.name.address));
  }

  /** Terraform lists indirect dependencies too. Such an edge adds nothing to a drawing. */
  isImplied(dependent: Node, dependency: Node): boolean {
    const name = dependencyName(dependency.name.address);
    const leadsThere = (via: Node): boolean =>
      via.dependencyNames.has(name) &&
      isInScope(dependent.name.address, via.name.address) &&
      isInScope(via.name.address, dependency.name.address);
    return [...dependent.dependencyNames].some((other) => other !== name && this.#named.get(other)?.some(leadsThere));
  }

  identifiedBy(id: string): Node[] {
    return this.#identified.get(id) ?? [];
  }

  mentioning(id: string): [Node, Path][] {
    return this.#mentioning.get(id) ?? [];
  }

  #add(node: Node): void {
    this.nodes.push(node);
    for (const name of namesOf(node)) append(this.#named, name, node);
    for (const name of node.dependencyNames) append(this.#needing, name, node);
    for (const id of node.ids) append(this.#identified, id, node);
    for (const [text, path] of node.mentions) append(this.#mentioning, text, [node, path]);
  }
}

export function nodeId({ stack, name }: Node): string {
  return `${stack}/${keyOf(name)}`;
}

/** What others can depend on it as. Old states name whole modules, and nothing depends on a deposed object. */
function namesOf({ name: { address, deposed } }: Node): string[] {
  if (deposed !== undefined) return [];
  const name = dependencyName(address);
  const modules = Array.from(name.matchAll(/module\.[^.]+\./gy), (call) =>
    name.slice(0, call.index + call[0].length - 1),
  );
  return [name, ...modules];
}

function nodeOf(stack: string, resource: Resource): Node {
  const { attributes, dependencies, tainted: _, ...name } = resource;
  const isOwner = name.mode === "managed" && name.deposed === undefined;
  const ids = isOwner ? [cloudIdOf(resource), attributes.arn].filter((id) => typeof id === "string" && id !== "") : [];
  const mentions: Node["mentions"] = [];
  eachLeaf(attributes, (value, path) => {
    const isOwnId = name.mode === "managed" && (path[0] === "id" || path[0] === "arn");
    if (typeof value === "string" && value !== "" && value.length <= MAX_ID_LENGTH && !isOwnId)
      mentions.push([value, [...path]]);
  });
  return {
    stack,
    name,
    ids: [...new Set(ids as string[])],
    mentions,
    dependencyNames: new Set(dependencies.map(dependencyName)),
  };
}

function append<T>(lists: Map<string, T[]>, key: string, item: T): void {
  lists.get(key)?.push(item) ?? lists.set(key, [item]);
}
