import { stringifyJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import type { Redactor } from "../../model/secrets/redactor.ts";
import { type Attributes, isObject, mapMembers, member, type Value } from "../../model/value.ts";
import type { Excerpt, PlanPart } from "../../replay/analyzers/analyzer.ts";
import { hasStandIn } from "../record/disguise.ts";
import { objectsField } from "../record/fields.ts";
import { parseDocument } from "../record/json-text.ts";
import { isPlan } from "../record/terraform/formats.ts";
import { eachPlanEntry, mapPlanEntries, plansOfOne } from "../record/terraform/plan-entries.ts";
import { redactPlan } from "../record/terraform/redact-plan.ts";

/** A plan that is one JSON document, as Terraform's is. Pulumi's is a stream of events. */
export function ownPlanOf(bytes: Uint8Array): Attributes | undefined {
  try {
    const document = parseDocument(bytes);
    return isPlan(document) ? document : undefined;
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

export function planPart(redactor: Redactor, plan: Attributes, members: string[] | undefined): PlanPart {
  const { document, secretive } = redactPlan(redactor, plan, members);
  const outside = Object.entries(mapPlanEntries(document, () => undefined))
    .filter(([, value]) => holdsSecret(value))
    .map(([name, value]): Excerpt => ({ address: "", type: "", document: { [name]: trimLists(value) } }));
  const addresses = new Set<string>();
  eachPlanEntry(document, ({ address }) => addresses.add(String(address)));
  const unknown = objectsField(plan, "resource_changes").flatMap(({ type, change }) => {
    const mask = member(change, "after_unknown");
    return Object.keys(isObject(mask) ? mask : {}).flatMap((name) =>
      member(mask, name) === true ? `${type} ${name}` : [],
    );
  });
  return {
    document,
    addresses: [...addresses],
    excerpts: [...excerptsOf(document, secretive), ...outside],
    unknown: Array.from(new Set(unknown), (text) => redactor.text(text).split(" ") as [string, string]),
  };
}

/** `types` has the type at each address that gets an excerpt. */
export function excerptsOf(plan: Attributes, types: Map<string, string>): Excerpt[] {
  return Array.from(plansOfOne(plan, types.keys()), ([address, document]) => ({
    address,
    type: types.get(address)!,
    document,
  }));
}

export function holdsSecret(value: Value): boolean {
  return hasStandIn(stringifyJson(value));
}

function trimLists(value: Value): Value {
  if (Array.isArray(value)) return value.filter(holdsSecret).map(trimLists);
  return isObject(value) ? mapMembers(value, trimLists) : value;
}
