// The graph's queries, on the evaluator's side.
import { dependencyName, isInScope } from "../model/dependencies.ts";
import { declaredBy, type Tombstones, trueChildren } from "../model/ownership/children.ts";
import { parsePattern } from "../model/path.ts";
import { Problem } from "../model/problem.ts";
import type { Resource } from "../model/resource.ts";
import type { Attributes, Value } from "../model/value.ts";
import { HIDDEN, isTokenKey, keyOfValue, keysAt, UNSURE } from "./keys.ts";
import type { Indexing, Layer } from "./layer.ts";
import type { Version } from "./version.ts";
import type { World } from "./world.ts";

/** A query whose answer depends on what a plan does not know. */
export class Undecided extends Error {}

export function all(layer: Layer, kind: string): number[] {
  return layer.find(`all ${kind}`, "", () => ({ kind, from: "name", keysOf: () => [""] }));
}

export function where(layer: Layer, kind: string, path: string, key: string | undefined): number[] {
  const index = `where ${kind} ${path}`;
  const find = (wanted: string): number[] => layer.find(index, wanted, () => byPath(kind, path));
  const doubt = (wanted: string, state: string): void => {
    const [first] = find(wanted);
    if (first !== undefined) throw new Undecided(`${path} of ${layer.versions.get(first)!.name.address} is ${state}`);
  };
  doubt(UNSURE, "not known");
  if (key === undefined) return [];
  if (!isTokenKey(key)) doubt(HIDDEN, "a secret");
  return find(key);
}

function byPath(kind: string, path: string): Omit<Indexing, "name"> {
  const [attribute, ...rest] = parsePattern(path);
  if (typeof attribute !== "string") throw new Problem("invalid", "a path must begin with the name of an attribute");
  return { kind, from: { attribute }, keysOf: (version) => keysAt(version.attribute(attribute), rest) };
}

export function dependencies(layer: Layer, identity: number): number[] {
  const version = layer.read(identity, "anything");
  if (!version) return [];
  const named = version.raw.dependencies.flatMap((dependency) =>
    layer.find("named", dependencyName(dependency), () => ({
      from: "name",
      keysOf: ({ name }) => (name.deposed === undefined ? [dependencyName(name.address)] : []),
    })),
  );
  const isMeant = (other: number): boolean =>
    other !== identity && isInScope(version.name.address, layer.versions.get(other)!.name.address);
  return layer.sorted(new Set(named.filter(isMeant)));
}

export function dependents(layer: Layer, identity: number): number[] {
  const name = layer.read(identity, "name")?.name;
  if (!name || name.deposed !== undefined) return [];
  const naming = layer.find("dependents", dependencyName(name.address), () => ({
    from: "anything",
    keysOf: ({ raw }) => raw.dependencies.map(dependencyName),
  }));
  return naming.filter(
    (other) => other !== identity && isInScope(layer.versions.get(other)!.name.address, name.address),
  );
}

/** A parent, and how to read it. It need not be in the layer that its children are looked for in. */
interface Parent {
  version: Version;
  track(part: "anything" | { attribute: string }): void;
}

/** Each item, whether the parent lists it and, if a standalone resource declares it, the handle of that. */
export function children(world: World, layer: Layer, parent: Parent, attribute: string): Value[] {
  const graveyard = world.graveyards[layer.view]!;
  const live = (kind: string, path: string, value: Value): (Resource & { identity: number })[] =>
    where(layer, kind, path, keyOfValue(value)).map((identity) => {
      const resource = asResource(layer.versions.get(identity)!, (part) => layer.read(identity, part));
      return Object.assign(resource, { identity });
    });
  const removed: Tombstones = (kind, path, value, declaring) => {
    const { row, link, keys = [""] } = declaring ?? {};
    const pairs = (parents: string[], own: string[]): string[] => parents.flatMap((a) => own.map((b) => `${a}\n${b}`));
    const keysOf = (version: Version): string[] =>
      pairs(
        byPath(kind, path).keysOf(version),
        row ? declaredBy(untracked(version), row, link!).map(({ key }) => key) : [""],
      );
    const name = row ? `${path} ${row.parents} ${row.attribute} ${row.children.indexOf(link!)}` : path;
    const found = graveyard.find(
      { kind, name, keysOf },
      pairs([keyOfValue(value) ?? ""], keys),
      parent.version.written(),
    );
    if (found.length > 0) {
      parent.track("anything");
      world.tracker.use(graveyard, "");
    }
    return found.map(untracked);
  };
  return trueChildren(asResource(parent.version, parent.track), attribute, live, removed).map(
    ({ item, listed, resource }) =>
      resource ? [item, listed === true, layer.handle(resource.identity)] : [item, listed === true],
  );
}

function untracked(version: Version): Resource {
  return asResource(version, () => {});
}

/** For the ownership table. Each attribute is tracked, and redacted, only when it is read. */
function asResource(version: Version, track: Parent["track"]): Resource {
  const seen = new Map<string | symbol, Value | undefined>();
  const get = (_: object, name: string | symbol): Value | undefined => {
    if (typeof name === "string" && !seen.has(name)) {
      track({ attribute: name });
      seen.set(name, version.attribute(name));
    }
    return seen.get(name);
  };
  const attributes = new Proxy<Attributes>(
    {},
    {
      get,
      has: (target, name) => get(target, name) !== undefined,
      getOwnPropertyDescriptor(target, name) {
        const value = get(target, name);
        return value === undefined ? value : { value, enumerable: true, configurable: true };
      },
      ownKeys() {
        track("anything");
        return version.attributeNames();
      },
    },
  );
  const { address, mode, provider } = version.name;
  return { address, type: version.type, mode, provider, attributes, dependencies: [] };
}
