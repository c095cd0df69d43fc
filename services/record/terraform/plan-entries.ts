// The entries of a plan that are about one resource instance, wherever the plan lists them.
import { type Attributes, isObject, mapMembers, member, type Value } from "../../../model/value.ts";
import { objectsField } from "../fields.ts";

const ENTRY_LISTS = new Set(["resource_changes", "resource_drift", "resources"]);
const WAYS = new Set([
  ...["planned_values", "prior_state", "values", "root_module", "child_modules"],
  ...["deferred_changes", "proposed_unknown"],
]);

/** A copy of a plan with each entry replaced, or left out if `change` gives nothing. */
export function mapPlanEntries(plan: Attributes, change: (entry: Attributes) => Attributes | undefined): Attributes {
  const descend = (node: Value): Value => {
    if (Array.isArray(node)) return node.map(descend);
    if (!isObject(node)) return node;
    return mapMembers(node, (value, name) => {
      if (name === "resource_change" && isObject(value)) return change(value) ?? null;
      if (ENTRY_LISTS.has(name) && value) return objectsField(node, name).flatMap((entry) => change(entry) ?? []);
      return WAYS.has(name) ? descend(value) : value;
    });
  };
  return descend(plan) as Attributes;
}

export function eachPlanEntry(plan: Attributes, visit: (entry: Attributes) => void): void {
  mapPlanEntries(plan, (entry) => void visit(entry));
}

/** For each of some addresses, a plan that has only its entries. They are all put in the root module. */
export function plansOfOne(plan: Attributes, addresses: Iterable<string>): Map<string, Attributes> {
  const plans = new Map(Array.from(addresses, (address): [string, Attributes] => [address, {}]));
  const module = (resources: Attributes[]): Attributes => ({ root_module: { resources } });
  const layouts: Record<string, (entries: Attributes[]) => Value> = {
    resource_changes: (entries) => entries,
    resource_drift: (entries) => entries,
    planned_values: module,
    prior_state: (entries) => ({ values: module(entries) }),
  };
  for (const [name, layout] of Object.entries(layouts)) {
    eachPlanEntry({ [name]: plan[name] ?? null }, (entry) => {
      const own = plans.get(entry.address as string);
      if (own) own[name] = layout([entry]);
    });
  }
  return plans;
}

/** The plan that would leave everything as it is. What it also violates was not introduced by the real one. */
export function planOfNoChange(plan: Attributes): Attributes {
  const resource_changes = objectsField(plan, "resource_changes").flatMap((entry) => {
    const before = member(entry.change, "before");
    const mask = member(entry.change, "before_sensitive") ?? false;
    if (!isObject(before)) return [];
    const sides = { before, after: before, after_unknown: {}, before_sensitive: mask, after_sensitive: mask };
    return [{ ...entry, change: { actions: ["no-op"], ...sides } }];
  });
  const { prior_state = {}, resource_drift = [] } = plan;
  return { resource_changes, resource_drift, prior_state, planned_values: member(prior_state, "values") ?? {} };
}

/** The plan of one resource, with the text `(unknown NAME)` wherever its `after_unknown` has `true`. */
export function withUnknownsNamed(alone: Attributes, mask: Value): Attributes {
  const fill = (value: Value | undefined, inner: Value, name: string): Value | undefined => {
    if (inner === true) return `(unknown ${name})`;
    if (Array.isArray(inner) && Array.isArray(value))
      return value.map((item, at) => fill(item, inner[at] ?? false, name)!);
    if (!isObject(inner) || !isObject(value)) return value;
    const filled = Object.keys(inner).map((key) => [key, fill(member(value, key), inner[key]!, key)]);
    return { ...value, ...Object.fromEntries(filled.filter(([, item]) => item !== undefined)) };
  };
  const { resource_changes = [], planned_values = {} } = alone;
  const planned = mapPlanEntries({ resource_changes, planned_values }, (entry) =>
    isObject(entry.change)
      ? { ...entry, change: { ...entry.change, after: fill(entry.change.after ?? {}, mask, "")! } }
      : { ...entry, values: fill(entry.values ?? {}, mask, "")! },
  );
  return { ...alone, ...planned };
}
