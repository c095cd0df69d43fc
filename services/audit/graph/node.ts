import { dependencyName, moduleCalls } from "../../../model/dependencies.ts";
import { eachLeaf, type Path } from "../../../model/path.ts";
import { cloudIdOf, keyOf, type Resource, type ResourceName } from "../../../model/resource.ts";

const MAX_ID_LENGTH = 2048;

export interface Node {
  stack: string;
  name: ResourceName;
  /** How many instances it stands for. */
  count: number;
  /** Its id and ARN, if it is a current managed resource and they are not hidden. */
  ids: string[];
  /** The texts in it that could be another resource's id, and where they stand. */
  mentions: [text: string, path: Path][];
  /** A node depends on those that have one of its `needs` among their `aliases`. */
  needs: Set<string>;
  aliases: string[];
}

export function nodeId({ stack, name }: Node): string {
  return `${stack}/${keyOf(name)}`;
}

export function nodeOf(stack: string, resource: Resource): Node {
  const { attributes, dependencies, tainted: _, ...name } = resource;
  const isOwner = name.mode === "managed" && name.deposed === undefined;
  const ids = isOwner ? [cloudIdOf(resource), attributes.arn].filter((id) => typeof id === "string" && id !== "") : [];
  const mentions: Node["mentions"] = [];
  eachLeaf(attributes, (value, path) => {
    const isOwnId = name.mode === "managed" && (path[0] === "id" || path[0] === "arn");
    if (typeof value === "string" && value !== "" && value.length <= MAX_ID_LENGTH && !isOwnId)
      mentions.push([value, [...path]]);
  });
  const scopes = scopesOf(name.address);
  const needs = dependencies.map((dependency) => scoped(dependencyName(dependency), scopes).at(-1)!);
  return {
    stack,
    name,
    count: 1,
    ids: [...new Set(ids as string[])],
    mentions,
    needs: new Set(needs),
    // Old states name whole modules, and nothing depends on a deposed object.
    aliases:
      name.deposed === undefined
        ? [dependencyName(name.address), ...scopes.map(({ plain }) => plain.slice(0, -1))].flatMap((alias) =>
            scoped(alias, scopes),
          )
        : [],
  };
}

/** Makes a node stand for another instance of its resource too. */
export function absorb(node: Node, instance: Node): void {
  node.count++;
  node.ids.push(...instance.ids);
  for (const mention of instance.mentions) node.mentions.push(mention);
  for (const need of instance.needs) node.needs.add(need);
}

/** A module that a resource lies in, as the start of an address with and without its instance keys. */
interface Scope {
  keyed: string;
  plain: string;
}

function scopesOf(address: string): Scope[] {
  return moduleCalls(address).map((_, depth, calls) => {
    const keyed = calls.slice(0, depth + 1).join("");
    return { keyed, plain: dependencyName(keyed) };
  });
}

/**
 * A dependency name as it is meant from outside some modules, and then from inside each that it lies in. This makes
 * `isInScope` a look-up, where testing each pair would take the square of a module's instances.
 */
function scoped(name: string, scopes: Scope[]): string[] {
  const inside = scopes.filter(({ plain }) => name.startsWith(plain));
  return [...new Set([name, ...inside.map(({ keyed, plain }) => keyed + name.slice(plain.length))])];
}
