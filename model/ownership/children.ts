// A parent's inline list is as old as its last refresh. These functions put it together with the standalone children.
import { parsePath, valueAt } from "../path.ts";
import type { Resource } from "../resource.ts";
import { type Attributes, equal, isEmpty, isObject, member, Unknown, type Value } from "../value.ts";
import type { Lookup } from "./lookup.ts";
import { type Link, listOf, type Ownership } from "./row.ts";
import { ownershipOf } from "./table.ts";

export interface Child<R extends Resource = Resource> {
  /** Equal for the inline and the standalone form of one child. */
  key: string;
  /** Spelled as the parent's inline list spells it. It is `UNKNOWN` where a plan does not know the list. */
  item: Value;
  /** The standalone resource that declares it, if one does. */
  resource?: R | undefined;
  /** From `trueChildren`: whether the parent's own list has it. */
  listed?: boolean;
}

/** A look-up of removed resources. They can pile up, so it may leave out those that declared none of some children. */
export type Tombstones = (
  type: string,
  path: string,
  value: Value,
  declaring?: { row: Ownership; link: Link; keys: string[] },
) => readonly Resource[];

/**
 * What the parent really has: its inline items, without those whose standalone resource was `removed`, and with those
 * of the `live` standalone resources. An attribute that the table does not know gives its inline items.
 */
export function trueChildren<R extends Resource>(
  parent: Resource,
  attribute: string,
  live: Lookup<R>,
  removed: Tombstones,
): Child<R>[] {
  const row = ownershipOf(parent.type, attribute);
  const inline = row
    ? inlineChildren(parent, row)
    : listOf(valueAt(parent.attributes, parsePath(attribute))).map((item) => ({ key: spell(item), item }));
  const listed = new Set(inline.map(({ key }) => key));
  const gone = (keys?: string[]): Child[] =>
    row!.children.flatMap((link) =>
      linkedChildren(parent, row!, link, (type, path, value) =>
        removed(type, path, value, keys && { row: row!, link, keys }),
      ),
    );
  const children: Child<R>[] = row ? correct(inline, row, standaloneChildren(parent, row, live), gone) : inline;
  return children.map(({ key, item, resource }) => ({ key, item, resource, listed: listed.has(key) }));
}

function correct<R extends Resource>(
  inline: Child<never>[],
  row: Ownership,
  live: Child<R>[],
  gone: (keys?: string[]) => Child[],
): Child<R>[] {
  if (row.form === "count" || (row.form === "value" && live.length > 0)) return live;
  if (row.form === "value") {
    const [first] = gone();
    return first ? restored(row, first.resource!) : inline;
  }
  const without = (children: Child<never>[], others: Child[]): Child<never>[] => {
    const keys = new Set(others.filter(isKnown).map(({ key }) => key));
    return children.filter(({ key }) => !keys.has(key));
  };
  const undeclared = without(inline, live);
  return undeclared.length === 0 ? live : [...without(undeclared, gone(undeclared.map(({ key }) => key))), ...live];
}

/** The items that the parent itself lists. */
export function inlineChildren(parent: Pick<Resource, "attributes">, row: Ownership): Child<never>[] {
  let value: Value | undefined = parent.attributes;
  for (const step of parsePath(row.attribute)) if (!(value instanceof Unknown)) value = valueAt(value, [step]);
  if (row.form === "count") return [];
  if (row.form !== "map" || !isObject(value)) return childrenFrom(row, listOf(value));
  return childrenFrom(
    row,
    Object.entries(value).map(([key, value]) => ({ key, value })),
  );
}

/** The items of the standalone resources that point at the parent. With the tombstones' lookup, those just removed. */
export function standaloneChildren<R extends Resource>(
  parent: Resource,
  row: Ownership,
  lookup: Lookup<R>,
): Child<R>[] {
  return row.children.flatMap((link) => linkedChildren(parent, row, link, lookup));
}

function linkedChildren<R extends Resource>(
  parent: Resource,
  row: Ownership,
  link: Link,
  lookup: Lookup<R>,
): Child<R>[] {
  const target = member(parent.attributes, link.target);
  if (isEmpty(target)) return [];
  return lookup(link.type, link.pointer, target!)
    .filter((resource) => resource.mode === "managed" && inScope(link, resource.attributes, parent.attributes))
    .flatMap((resource) => declaredBy(resource, row, link));
}

/** The items that one standalone resource declares. */
export function declaredBy<R extends Resource>(resource: R, row: Ownership, link: Link): Child<R>[] {
  const entries = link.entries(resource.attributes);
  const children = childrenFrom(row, row.form === "value" ? listOf(entries[0]) : entries);
  return children.map(({ key, item }) => ({ key, item, resource }));
}

/** The parents that a standalone resource points at by one link. */
export function parentsOf<R extends Resource>(child: Resource, row: Ownership, link: Link, lookup: Lookup<R>): R[] {
  return listOf(member(child.attributes, link.pointer))
    .flatMap((pointer) => row.parents.flatMap((type) => lookup(type, link.target, pointer)))
    .filter((parent) => parent.mode === "managed" && inScope(link, child.attributes, parent.attributes));
}

/** Whether a child whose pointer matches lies in the parent's resource group, project and subscription. */
export function inScope({ scope = [], exactly = [] }: Link, child: Attributes, parent: Attributes): boolean {
  const agree = (a: Value | undefined, b: Value | undefined): boolean =>
    typeof a !== "string" || typeof b !== "string" || a === "" || b === "" || a.toLowerCase() === b.toLowerCase();
  return (
    scope.every(([own, theirs]) => agree(member(child, own), member(parent, theirs))) &&
    exactly.map(parsePath).every((path) => equal(valueAt(child, path) ?? null, valueAt(parent, path) ?? null)) &&
    (scope.length === 0 || agree(subscriptionOf(child), subscriptionOf(parent)))
  );
}

/** False if a plan does not know what tells the child from others. */
export function isKnown({ key }: Child): boolean {
  return !key.includes(UNKNOWN_KEY);
}

const UNKNOWN_KEY = "\0";

function subscriptionOf({ id }: Attributes): string | undefined {
  return typeof id === "string" ? /^\/subscriptions\/([^/]+)/i.exec(id)?.[1] : undefined;
}

function restored(row: Ownership, removed: Resource): Child<never>[] {
  const restores = row.children.find(({ type }) => type === removed.type)?.restores;
  return restores ? childrenFrom(row, listOf(member(removed.attributes, restores))) : [];
}

function childrenFrom({ split, identity }: Ownership, entries: Value[]): Child<never>[] {
  return (split ? entries.flatMap(split) : entries).map((item) => ({
    key: identity && isObject(item) ? identity.map((name) => spell(member(item, name))).join(" ") : spell(item),
    item,
  }));
}

/** Providers write an absent value as null, as "" or not at all, so a key leaves all three out. */
function spell(value: Value | undefined): string {
  if (value instanceof Unknown) return UNKNOWN_KEY;
  if (isEmpty(value)) return "-";
  if (Array.isArray(value)) return `[${value.map(spell).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const names = Object.keys(value).filter((name) => !isEmpty(value[name]));
  return `{${names
    .sort()
    .map((name) => `${JSON.stringify(name)}:${spell(value[name])}`)
    .join()}}`;
}
