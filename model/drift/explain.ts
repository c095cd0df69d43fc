// A parent's inline list lags its standalone children, so a refresh shows their arrival and departure as its drift.
import { asTerraform, terraformPath, terraformType } from "../bridge/bridge.ts";
import { type Child, inlineChildren, standaloneChildren } from "../ownership/children.ts";
import type { Lookup } from "../ownership/lookup.ts";
import type { Ownership } from "../ownership/row.ts";
import { ownershipsOf } from "../ownership/table.ts";
import { isWithin, type Path, parsePath, valueAt } from "../path.ts";
import type { Resource } from "../resource.ts";
import { type Attributes, isEmpty, isObject, member, type Value } from "../value.ts";
import { Comparer } from "./compare.ts";
import { type Difference, isReal, type Ruling } from "./difference.ts";
import { meaningOf } from "./embedded-json.ts";

/** A resource under Terraform's names. `stack` is set if it belongs to another stack. */
export type Relative = Resource & { stack?: string | undefined };

export interface Family {
  live: Lookup<Relative>;
  /** The children that have gone or changed since the parent's list was written, as they were. */
  removed: Lookup<Relative>;
}

/** Mutes the real differences of one resource that its standalone children account for, item by item. */
export function explain(stored: Resource, observed: Resource, differences: Difference[], family: Family): Difference[] {
  const judges = new Map<Ownership, Judge>();
  return differences.map((difference) => {
    const row = isReal(difference) && rowOf(stored, observed, difference);
    if (!row) return difference;
    if (!judges.has(row)) judges.set(row, new Judge(row, asTerraform(stored), asTerraform(observed), family));
    const { item, path, storedPath = path } = difference;
    const ruling = judges.get(row)!.rule({
      stored: item === "added" ? undefined : terraformPath(stored, storedPath),
      observed: item === "removed" ? undefined : terraformPath(observed, path),
    });
    return { ...difference, ...ruling };
  });
}

/** The row of the ownership table that a difference lies in. */
export function rowOf(stored: Resource, observed: Resource, { path, item }: Difference): Ownership | undefined {
  return rowAt(item === "removed" ? stored : observed, path);
}

export function rowAt(side: Pick<Resource, "type" | "attributes">, path: Path): Ownership | undefined {
  const rows = ownershipsOf(terraformType(side.type));
  return rows.find((row) => isWithin(terraformPath(side, path), parsePath(row.attribute)));
}

class Judge {
  readonly #attribute: Path;
  readonly #live: Child<Relative>[];
  readonly #removed: Child<Relative>[];
  readonly #storedItems: Child[];
  readonly #observedItems: Child[];

  constructor(
    private readonly row: Ownership,
    private readonly stored: Resource,
    private readonly observed: Resource,
    family: Family,
  ) {
    this.#attribute = parsePath(row.attribute);
    this.#live = standaloneChildren(observed, row, family.live);
    this.#removed = standaloneChildren(stored, row, family.removed);
    this.#storedItems = inlineChildren(stored, row);
    this.#observedItems = inlineChildren(observed, row);
  }

  rule(paths: { stored: Path | undefined; observed: Path | undefined }): Ruling | undefined {
    const [before, after] = [this.stored, this.observed].map((side) => valueAt(side.attributes, this.#attribute));
    if (this.row.form === "value") return this.#value(before, after);
    if (this.row.form === "count") return this.#count(Number(before), Number(after));
    return this.#items(this.#entryAt(this.stored, paths.stored), this.#entryAt(this.observed, paths.observed), paths);
  }

  /** A live child is checked by itself. A removed one takes its value away, but leaves no new document behind. */
  #value(before: Value | undefined, after: Value | undefined): Ruling | undefined {
    if (this.#live.length > 0) return explained(this.#live, []);
    const isNew = isEmpty(before) || (typeof after === "string" && meaningOf(after) !== undefined);
    return isNew ? undefined : explained([], this.#removed);
  }

  #count(before: number, after: number): Ruling | undefined {
    if (after === this.#live.length) return explained(this.#live, this.#removed);
    return after < before && before - after <= this.#removed.length ? explained([], this.#removed) : undefined;
  }

  /** One entry can stand for several children, and clouds regroup them, so each is looked for in the whole list. */
  #items(before: Child[], after: Child[], paths: { stored: unknown; observed: unknown }): Ruling | undefined {
    const come = after
      .filter((item) => !this.#isAmong(item, this.#storedItems))
      .map(({ key, item }) => withKey(this.#live, key).filter((child) => !pointsElsewhere(item, child.item)));
    const gone = before
      .filter((item) => !this.#isAmong(item, this.#observedItems))
      .map(({ key }) => withKey(withKey(this.#observedItems, key).length > 0 ? this.#live : this.#removed, key));
    if ([...come, ...gone].some((children) => children.length === 0)) return undefined;
    const isWholeEntry = !paths.stored || !paths.observed;
    if (come.length + gone.length > 0) return explained(come.flat(), gone.flat());
    return isWholeEntry && before.length + after.length > 0
      ? { class: "equivalent", rule: "regrouped-items" }
      : undefined;
  }

  #isAmong({ key, item }: Child, others: Child[]): boolean {
    const comparer = new Comparer(this.stored.type);
    const essence = (value: Value): string => comparer.essence(value, [...this.#attribute, 0]);
    return withKey(others, key).some((other) => essence(other.item) === essence(item));
  }

  /** The children in the entry that a path leads into, or in the whole attribute if it leads no further. */
  #entryAt({ attributes }: Resource, path: Path | undefined): Child[] {
    if (!path) return [];
    const way = path.slice(0, this.#attribute.length + 1);
    const value = valueAt(attributes, way);
    if (value === undefined) return [];
    const alone = way.reduceRight<Value>(
      (inner, step) => (typeof step === "number" ? [inner] : { [step]: inner }),
      value,
    );
    return inlineChildren({ attributes: alone as Attributes }, this.row);
  }
}

function withKey<C extends Child>(children: C[], key: string): C[] {
  return children.filter((child) => child.key === key);
}

/** A route for a child's destination is not that child's if it leads to another gateway. */
function pointsElsewhere(seen: Value, declared: Value): boolean {
  return Object.entries(isObject(declared) ? declared : {}).some(([name, id]) => {
    const other = member(seen, name);
    const areIds = name.endsWith("_id") && typeof id === "string" && id !== "" && other !== undefined;
    return areIds && id.toLowerCase() !== String(other).toLowerCase();
  });
}

function explained(live: Child<Relative>[], removed: Child<Relative>[]): Ruling | undefined {
  const children = new Set([...live, ...removed].map(({ resource }) => resource!));
  if (children.size === 0) return undefined;
  const by = Array.from(children, ({ address, stack }) => ({ address, stack }));
  return { class: "explained", rule: live.length > 0 ? "standalone-child" : "removed-child", by };
}
