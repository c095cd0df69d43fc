// With no history to name the child that an item belonged to, the configuration can still show that it was a child's.
import { type Child, inlineChildren, standaloneChildren } from "../ownership/children.ts";
import type { Lookup } from "../ownership/lookup.ts";
import type { Ownership } from "../ownership/row.ts";
import type { Resource } from "../resource.ts";
import type { Compared } from "./classify.ts";
import { type Difference, isReal } from "./difference.ts";
import { rowOf } from "./explain.ts";

/**
 * Mutes the items that left a list which the parent does not declare. A plan hides dynamic blocks, so that alone is no
 * proof: the `instances` of the parent's block must also get their lists from standalone children, and from nothing else.
 */
export function explainUndeclared(parent: Compared, instances: Resource[], live: Lookup): Difference[] {
  const { stored, observed, declared, differences } = parent;
  if (!observed || !declared) return differences;
  return differences.map((difference) => {
    const row = isReal(difference) && difference.item === "removed" && rowOf(stored, observed, difference);
    const isUndeclared = row && row.kind === "exclusive" && !declared.includes(`${difference.path[0]}`);
    return isUndeclared && holdOnlyChildren(instances, row, live)
      ? { ...difference, class: "explained", rule: "undeclared-item" }
      : difference;
  });
}

function holdOnlyChildren(parents: Resource[], row: Ownership, live: Lookup): boolean {
  const keysOf = (children: Child[]): string => `${[...new Set(children.map(({ key }) => key))].sort()}`;
  const lists = parents.map((parent) => keysOf(inlineChildren(parent, row)));
  return (
    lists.some((list) => list !== "") &&
    parents.every((parent, index) => lists[index] === keysOf(standaloneChildren(parent, row, live)))
  );
}
