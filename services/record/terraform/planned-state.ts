import { type Attributes, isObject, mapMembers, member } from "../../../model/value.ts";
import { objectField, objectsField } from "../fields.ts";
import { formatAddress } from "./address.ts";
import { eachPlanEntry } from "./plan-entries.ts";

/** The members of a plan that `plannedState` reads. */
export const PLANNED_STATE_MEMBERS = ["prior_state", "resource_changes", "output_changes"];

/** The state of version 4 that a plan would leave, without what it does not know yet. */
export function plannedState(plan: Attributes): Attributes {
  const entries = new Map<string, Attributes>();
  eachPlanEntry({ prior_state: plan.prior_state ?? null }, (entry) => {
    if (!entry.deposed_key) entries.set(String(entry.address), entry);
  });
  for (const entry of objectsField(plan, "resource_changes").filter(({ deposed }) => !deposed)) {
    const [address, values] = [String(entry.address), member(entry.change, "after")];
    if (isObject(values)) entries.set(address, { ...entries.get(address), ...entry, values });
    else entries.delete(address);
  }

  const blocks = new Map<string, Attributes & { instances: Attributes[] }>();
  for (const [address, { mode = "managed", type, name, index, provider_name, values = {}, depends_on }] of entries) {
    const parts = { mode: String(mode), type: String(type), name: String(name) };
    const module = address.slice(0, -formatAddress({ ...parts, key: index }).length - 1);
    const id = formatAddress({ module, ...parts });
    const provider = `provider["${provider_name}"]`;
    if (!blocks.has(id)) blocks.set(id, { ...(module && { module }), ...parts, provider, instances: [] });
    const key: Attributes = index === undefined ? {} : { index_key: index };
    blocks.get(id)!.instances.push({ ...key, attributes: values, dependencies: depends_on ?? [] });
  }
  const outputs = mapMembers(objectField(plan, "output_changes") ?? {}, (change) => ({
    value: member(change, "after") ?? null,
    sensitive: member(change, "after_sensitive") === true,
  }));
  return { version: 4, outputs, resources: [...blocks.values()] };
}
