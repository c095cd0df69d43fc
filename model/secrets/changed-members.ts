import type { RawResource } from "../resource.ts";
import { type Attributes, differingMembers, equal, type Value } from "../value.ts";

/** Whether a `value` is hidden depends on the `name` or `key` beside it. */
const LABELLED = ["name", "key", "value"];

/** Two versions of a resource, without the attributes that are the same, and hidden the same, in both. */
export function changedMembers(before: RawResource, after: RawResource): [RawResource, RawResource] {
  if (!equal(before.sensitive as Value, after.sensitive as Value)) return [before, after];
  const [a, b] = [before.attributes, after.attributes];
  const names = differingMembers(a, b);
  if (names.some((name) => LABELLED.includes(name))) names.push(...LABELLED);
  const pick = (all: Attributes): Attributes =>
    Object.fromEntries(names.filter((name) => Object.hasOwn(all, name)).map((name) => [name, all[name]!]));
  return [
    { ...before, attributes: pick(a) },
    { ...after, attributes: pick(b) },
  ];
}
