import { type Attributes, member, type Value } from "../../../model/value.ts";

/**
 * Whether a plan shows that it left resources out. A refresh-only plan lists no changes, so it cannot show which.
 * Terraform says so outright. OpenTofu only drops the outputs that lie outside its targets.
 */
export function isTargeted(plan: Attributes): boolean {
  const namesAt = (...way: string[]): Set<string> =>
    new Set(Object.keys(way.reduce<Value | undefined>(member, plan) ?? {}));
  const [stored, planned] = [namesAt("prior_state", "values", "outputs"), namesAt("output_changes")];
  const declared = [...namesAt("configuration", "root_module", "outputs")];
  return plan.complete === false || declared.some((name) => stored.has(name) && !planned.has(name));
}
