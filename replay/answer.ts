// Answers the sandbox's queries. Nothing else of a stack ever enters it.
import { terraformType } from "../model/bridge/bridge.ts";
import { formatPath } from "../model/path.ts";
import { Problem } from "../model/problem.ts";
import { Unknown, type Value } from "../model/value.ts";
import { all, children, dependencies, dependents, Undecided, where } from "./graph.ts";
import type { Layer } from "./layer.ts";
import { PREVIOUS, type Query, REFRESHED, VIEWS, type Wire } from "./protocol.ts";
import type { Version } from "./version.ts";
import { toGuest } from "./wire.ts";
import type { World } from "./world.ts";

export function answer(world: World, query: Query): Wire {
  try {
    if (query[0] === "time") return [world.time()];
    if (query[0] !== "all" && query[0] !== "where") return aboutResource(world, query);
    const layer = world.layers[query[1]]!;
    const kind = kindOf(query[2]);
    return handles(layer, query[0] === "all" ? all(layer, kind) : where(layer, kind, String(query[3]), query[4]));
  } catch (error) {
    if (error instanceof Undecided) return [null, [[[], "unknown", error.message]]];
    throw error;
  }
}

/** A type that can have no resources would quietly pass every check. */
function kindOf(type: unknown): string {
  if (typeof type === "string" && !type.includes("*")) return terraformType(type);
  throw new Problem(
    "invalid",
    `the graph takes one type with no *, such as "aws_vpc", and not ${JSON.stringify(type)}`,
  );
}

type AboutResource = Exclude<Query, [kind: "all" | "where" | "time", ...unknown[]]>;

function aboutResource(world: World, [kind, handle, attribute = ""]: AboutResource): Wire {
  const view = handle % VIEWS;
  const identity = (handle - view) / VIEWS;
  // What a plan found before it ran goes with the graph before it ran.
  const layer = world.layers[view === REFRESHED ? PREVIOUS : view]!;
  const read = (part: Parameters<Layer["read"]>[1]): Version | undefined =>
    view === REFRESHED ? world.refreshed(identity) : layer.read(identity, part);

  switch (kind) {
    case "attribute":
      return toGuest(read({ attribute })?.attribute(attribute), (path) => formatPath([attribute, ...path]));
    case "exists":
      return [read("name") !== undefined];
    case "name": {
      const version = read("name");
      return [version ? { ...version.name, type: version.type } : {}];
    }
    case "names":
      return [read("anything")?.attributeNames() ?? []];
    case "tainted":
      return [read("anything")?.raw.tainted === true];
    case "action":
      return [world.action(identity)];
    case "dependencies":
      return handles(layer, dependencies(layer, identity));
    case "dependents":
      return handles(layer, dependents(layer, identity));
    case "lastChanged":
      return lastChanged(read({ attribute }), attribute);
    case "children": {
      const version = read("name");
      const items = version ? children(world, layer, { version, track: read }, attribute) : [];
      return toGuest(items, (path) => `${formatPath([attribute, ...path.slice(2)])} of ${version!.name.address}`);
    }
  }
}

function lastChanged(version: Version | undefined, attribute: string): Wire {
  if (!version) return [];
  const value: Value | undefined = version.attribute(attribute);
  const unknown = toGuest(value, () => attribute)[1]?.find(([, kind]) => kind === "unknown");
  if (unknown || value instanceof Unknown) throw new Undecided(unknown?.[2] ?? `${attribute} is not known yet`);
  return [version.lastChanged(attribute)];
}

function handles(layer: Layer, identities: number[]): Wire {
  return [identities.map((identity) => layer.handle(identity))];
}
