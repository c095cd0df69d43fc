import type { Change, Resource } from "../resource.ts";
import { equal, member, type Value } from "../value.ts";
import { declaredBy, inScope } from "./children.ts";
import { append, type Lookup } from "./lookup.ts";
import { listOf } from "./row.ts";
import { linksOf, ownershipsOf } from "./table.ts";

/** Whether `Tombstones` has any use for the changes of a type. */
export function mattersToTombstones(type: string): boolean {
  return linksOf(type).length > 0 || ownershipsOf(type).length > 0;
}

/**
 * The standalone children that are gone, but that their parents' inline lists may still hold: a fold over deployments.
 * A tombstone lasts until a later deployment shows that the parent was read again.
 */
export class Tombstones<R extends Resource = Resource> {
  readonly #graves = new Map<string, R[]>();

  /** The removed children, oldest first, to give to `trueChildren`. It answers only for the table's pointers. */
  readonly lookup: Lookup<R> = (type, path, value) => this.#graves.get(graveOf(type, path, value)) ?? [];

  /**
   * Folds the net changes of one deployment, and returns the children whose tombstone came or went. `rewritten` holds
   * the parents that its plan or stream shows as refreshed or updated, which two equal states cannot show.
   */
  apply(changes: readonly Change<R>[], rewritten: readonly Resource[] = []): R[] {
    const touched: R[] = [];
    // A refresh comes before the apply, so it clears only the tombstones of earlier deployments.
    if (this.#graves.size > 0) {
      for (const parent of rewritten) touched.push(...this.#clear(parent));
      for (const { before, after } of changes) {
        if (before && ownershipsOf(before.type).length > 0 && !equal(before.attributes, after?.attributes))
          touched.push(...this.#clear(before));
      }
    }
    for (const { action, before, after } of changes) {
      if (action !== "forget" && before?.mode === "managed" && this.#bury(before, after)) touched.push(before);
    }
    return touched;
  }

  /** Buries a child under each parent from which it withdraws an item. */
  #bury(before: R, after: R | undefined): boolean {
    const graves = new Set<string>();
    for (const [row, link] of linksOf(before.type)) {
      const kept = new Set(after && declaredBy(after, row, link).map(({ key }) => key));
      const keepsAll = after && declaredBy(before, row, link).every(({ key }) => kept.has(key));
      const pointers = listOf(after && member(after.attributes, link.pointer));
      for (const pointer of listOf(member(before.attributes, link.pointer))) {
        const stays = keepsAll && pointers.some((other) => equal(other, pointer));
        if (!stays) graves.add(graveOf(link.type, link.pointer, pointer));
      }
    }
    for (const grave of graves) append(this.#graves, grave, before);
    return graves.size > 0;
  }

  #clear({ type, mode, attributes }: Resource): R[] {
    if (mode !== "managed") return [];
    return ownershipsOf(type)
      .flatMap((row) => row.children)
      .flatMap((link) => {
        const grave = graveOf(link.type, link.pointer, member(attributes, link.target) ?? null);
        const buried = this.#graves.get(grave) ?? [];
        const others = buried.filter((child) => !inScope(link, child.attributes, attributes));
        if (others.length > 0) this.#graves.set(grave, others);
        else this.#graves.delete(grave);
        return buried.filter((child) => !others.includes(child));
      });
  }
}

function graveOf(type: string, path: string, value: Value): string {
  return `${type} ${path} ${JSON.stringify(value)}`;
}
