import { type Attributes, isObject, member, type Value } from "../../model/value.ts";
import type { Entry, PlanPart } from "../../replay/analyzers/analyzer.ts";
import { mapPlanEntries } from "../record/terraform/plan-entries.ts";
import { excerptsOf, holdsSecret } from "./plan-part.ts";

/** A recorded plan never learns what it did not know. This is the plan with the values that its apply left. */
export function appliedPlan(plan: PlanPart, entries: ReadonlyMap<string, Entry>): PlanPart {
  const secretive = new Map<string, string>();
  const applied = (entry: Attributes, planned: Value | undefined): Value => {
    const resource = entries.get(String(entry.address))?.resource;
    if (!resource || entry.deposed || !isObject(planned)) return planned ?? null;
    // The plan's own stand-in for a secret is text, as rules expect.
    const secrets = Object.entries(planned).filter(([, value]) => holdsSecret(value));
    const values = { ...resource.attributes, ...Object.fromEntries(secrets) };
    if (holdsSecret(values)) secretive.set(resource.address, resource.type);
    return values;
  };
  const { resource_changes = [], planned_values = {} } = plan.document;
  const changed = mapPlanEntries({ resource_changes, planned_values }, (entry) =>
    isObject(entry.change)
      ? {
          ...entry,
          change: { ...entry.change, after: applied(entry, member(entry.change, "after")), after_unknown: {} },
        }
      : { ...entry, values: applied(entry, entry.values ?? {}) },
  );
  const document = { ...plan.document, ...changed };
  const others = plan.excerpts.filter(({ address }) => !secretive.has(address));
  return { ...plan, document, excerpts: [...excerptsOf(document, secretive), ...others], unknown: [] };
}
