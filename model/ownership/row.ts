// The vocabulary of the ownership table.
import { parsePath, valueAt } from "../path.ts";
import { type Attributes, isEmpty, member, type Value } from "../value.ts";

/**
 * What happens when a parent declares the attribute and a standalone child exists as well.
 * - `exclusive`: the parent removes every child that it does not list.
 * - `overlapping`: they conflict only over the same item.
 * - `ignored`: as `exclusive`, unless the parent is told to ignore the attribute.
 * - `listed`: the parent is a resource of its own, which exists to remove whatever it does not list.
 * - `reflected`: no conflict. The parent only reports what the child set.
 */
export type Kind = "exclusive" | "overlapping" | "ignored" | "listed" | "reflected";

/** An attribute of a parent that standalone resources write to as well. */
export interface Ownership {
  parents: string[];
  /** A path in the parent. */
  attribute: string;
  kind: Kind;
  /**
   * - `list`: each entry is a child.
   * - `map`: each member is a child, given as `{key, value}`.
   * - `value`: one child sets the whole attribute.
   * - `count`: the attribute counts the children.
   */
  form: "list" | "map" | "value" | "count";
  /** The fields that tell one item from another. Without it, the whole item does. */
  identity?: string[];
  /** Splits an entry that stands for several children, and spells each in one way. */
  split?: (entry: Value) => Value[];
  /** Any update of the parent sends the whole attribute, even one that the plan does not show as changed. */
  resent?: boolean;
  children: Link[];
}

/** How one type of standalone child finds its parent, and what it puts there. */
export interface Link {
  type: string;
  /** The child's attribute that names its parent, or lists its parents. */
  pointer: string;
  /** The parent's attribute that `pointer` holds. */
  target: string;
  /** Pairs of a child's and a parent's attribute that must agree too, where both have a value. */
  scope?: [string, string][];
  /** Paths at which the two must be equal, an absent value included. */
  exactly?: string[];
  /** The entries that the child adds, spelled as the parent spells them. For the form `value`, the one value. */
  entries: Entries;
  /** For the form `value`: the child's attribute that the parent goes back to when the child is deleted. */
  restores?: string;
}

export type Entries = (child: Attributes) => Value[];

/** Types of which only one resource may exist for each key, since each overwrites what the others wrote. */
export interface SingleOwner {
  type: string;
  key: string[];
}

export function row(
  kind: Kind,
  parent: string,
  attribute: string,
  children: Link[],
  more: Partial<Ownership> = {},
): Ownership {
  return { parents: [parent], attribute, kind, form: "list", children, ...more };
}

export function link(type: string, pointer: string, entries: Entries, more: Partial<Link> = {}): Link {
  return { type, pointer, target: "id", entries, ...more };
}

/** One entry, with these fields of the child. `inline=standalone` names a field that the two spell differently. */
export function fields(...names: string[]): Entries {
  const pairs = names.map((name) => name.split("=") as [string, string?]);
  return (child) => [Object.fromEntries(pairs.map(([inline, own = inline]) => [inline, member(child, own) ?? null]))];
}

/** One entry: the child's value at a path. */
export function field(path: string): Entries {
  const steps = parsePath(path);
  return (child) => [valueAt(child, steps) ?? null];
}

/** An entry for each item of the child's list, or one for its single value. */
export function each(path: string): Entries {
  const steps = parsePath(path);
  return (child) => listOf(valueAt(child, steps));
}

/** One entry with all of the child's attributes, for a child that is spelled as its inline form is. */
export const whole: Entries = (child) => [child];

/** The value of a block that appears at most once. */
export function block(entries: Entries): Entries {
  return (child) => [entries(child)];
}

export function listOf(value: Value | undefined): Value[] {
  return Array.isArray(value) ? value : isEmpty(value) ? [] : [value!];
}

/** The entries of a list inside a JSON document. Anything else is already an entry, or cannot be read, and stays whole. */
export function entriesOfJson(document: Value, name: string): Value[] {
  if (typeof document !== "string") return [document];
  try {
    return listOf(member(JSON.parse(document), name));
  } catch {
    return [document];
  }
}
