import { LAST_KEY } from "../../../model/dependencies.ts";
import { append } from "../../../model/groups.ts";
import type { Path } from "../../../model/path.ts";
import type { Plan, PlannedAction, PlannedChange, Reference } from "../../../model/plan.ts";
import { Problem } from "../../../model/problem.ts";
import { keyOf, type RawResource, type ResourceName } from "../../../model/resource.ts";
import { isSecretName } from "../../../model/secrets/rules.ts";
import { type Attributes, isObject, member, UNKNOWN, type Value } from "../../../model/value.ts";
import { objectField, objectsField, requiredText, textField, textsField, timeField } from "../fields.ts";
import { formatAddress } from "./address.ts";
import { Configuration } from "./configuration.ts";
import { isPlan } from "./formats.ts";

/** Reads the output of `show -json PLANFILE`. */
export function readTerraformPlan(document: Attributes): Plan {
  if (!isPlan(document)) {
    const isState = "lineage" in document || "values" in document;
    throw new Problem(
      "invalid",
      `it is ${isState ? "a state, not a plan" : "not a plan"}; use \`show -json PLANFILE\``,
    );
  }
  const priorValues = objectField(objectField(document, "prior_state") ?? {}, "values") ?? {};
  const prior = readModule(objectField(priorValues, "root_module") ?? {});
  const dependencies = new Map(prior.map((resource) => [keyOf(resource), resource.dependencies]));
  const read = (list: string): PlannedChange[] =>
    objectsField(document, list).map((entry) => readChange(entry, dependencies));
  const changes = withConfiguration(read("resource_changes"), new Configuration(document));
  const errored = document.errored === true;
  return {
    time: timeField(document, "timestamp"),
    errored,
    refreshOnly: changes.length === 0,
    prior,
    changes,
    drift: read("resource_drift"),
    secrets: readSecrets(document, objectField(priorValues, "outputs") ?? {}),
  };
}

function readModule(module: Attributes): RawResource[] {
  const own = objectsField(module, "resources").map((entry) =>
    Object.assign(readName(entry, textField(module, "address")), {
      attributes: objectField(entry, "values") ?? {},
      dependencies: textsField(entry, "depends_on"),
      tainted: entry.tainted === true || undefined,
      sensitive: markedPaths(entry.sensitive_values),
    }),
  );
  return [...own, ...objectsField(module, "child_modules").flatMap(readModule)];
}

/** Older tools leave the module or the key out of `address`, so it is put together from its parts. */
function readName(entry: Attributes, module: string | undefined): ResourceName {
  const type = requiredText(entry, "type", "a resource in the plan");
  const mode = entry.mode === "data" ? "data" : "managed";
  const name = textField(entry, "name");
  const given = textField(entry, "address");
  const complete = given?.startsWith(module ?? "") && ((entry.index ?? null) === null || given.endsWith("]"));
  const address = name && !complete ? formatAddress({ module, mode, type, name, key: entry.index }) : given;
  if (!address) throw new Problem("invalid", `a resource of type ${type} in the plan has no "address"`);
  const deposed = textField(entry, "deposed") || textField(entry, "deposed_key") || undefined;
  return { address, deposed, type, mode, provider: textField(entry, "provider_name") ?? type.split("_")[0]! };
}

function readChange(entry: Attributes, dependenciesByKey: Map<string, string[]>): PlannedChange {
  const name = readName(entry, textField(entry, "module_address"));
  const change = objectField(entry, "change") ?? {};
  const previous = textField(entry, "previous_address");
  const movedFrom = previous === name.address ? undefined : previous;
  const action = readAction(textsField(change, "actions"), name.address);
  // A mark on either side covers both: the tools miss one side at times.
  const sensitive = [...markedPaths(change.before_sensitive), ...markedPaths(change.after_sensitive)];
  const side = (attributes: Value | undefined, address: string): RawResource | undefined => {
    const dependencies = dependenciesByKey.get(keyOf(name)) ?? [];
    const { deposed, type, mode, provider } = name;
    return isObject(attributes)
      ? { address, deposed, type, mode, provider, attributes, dependencies, sensitive }
      : undefined;
  };
  const leaves = action === "delete" || action === "forget";
  return Object.assign(name, {
    action: action === "no-op" && movedFrom ? "move" : action,
    movedFrom,
    importing: isObject(change.importing) || undefined,
    reason: textField(entry, "action_reason"),
    before: side(change.before, movedFrom ?? name.address),
    after: leaves ? undefined : side(withUnknowns(change.after ?? {}, change.after_unknown), name.address),
  });
}

/** Adds what the configuration says about each resource: its arguments, references and dependencies. */
function withConfiguration(changes: PlannedChange[], configuration: Configuration): PlannedChange[] {
  const newInstances = new Map<string, string[]>();
  for (const { address, after } of changes) {
    if (after?.attributes.id === UNKNOWN) append(newInstances, address.replace(LAST_KEY, ""), address);
  }
  const referenceOf = (address: string, argument: string): Reference | undefined => {
    const source = configuration.source(address, argument);
    if (source?.attribute) return { address: source.address, attribute: source.attribute };
    // Whichever instance a computed key picks, only a new one has an unknown id.
    const [only, ...others] = (source && newInstances.get(source.address)) ?? [];
    return only && others.length === 0 ? { address: only, attribute: "id" } : undefined;
  };
  return changes.map((change) => {
    const { address, action, after } = change;
    if (!after) return change;
    const declared = configuration.declared(address);
    if (action === "no-op" || action === "move") return Object.assign(change, { declared });
    const references = Object.entries(after.attributes).flatMap(([name, value]) => {
      const reference = value === UNKNOWN && referenceOf(address, name);
      return reference ? [[name, reference] as const] : [];
    });
    const dependencies = [...new Set([...after.dependencies, ...configuration.dependencies(address)])].sort();
    return { ...change, declared, references: Object.fromEntries(references), after: { ...after, dependencies } };
  });
}

function readAction(actions: string[], address: string): PlannedAction {
  if (actions.length === 0) throw new Problem("invalid", `the change of ${address} has no "actions"`);
  const replaces = actions.includes("create") && (actions.includes("delete") || actions.includes("forget"));
  return replaces ? "replace" : actions.join("+");
}

/** Puts `UNKNOWN` wherever the parallel tree `mask` has `true`. */
function withUnknowns(value: Value | undefined, mask: Value | undefined): Value | undefined {
  if (mask === true) return UNKNOWN;
  if (markedPaths(mask).length === 0) return value;
  if (Array.isArray(mask)) {
    const items = Array.isArray(value) ? value : [];
    return Array.from(
      { length: Math.max(items.length, mask.length) },
      (_, i) => withUnknowns(items[i], mask[i]) ?? null,
    );
  }
  const merged = Object.keys(mask as Attributes).map((name) => [
    name,
    withUnknowns(member(value, name), member(mask, name)),
  ]);
  return { ...(isObject(value) ? value : {}), ...Object.fromEntries(merged.filter(([, item]) => item !== undefined)) };
}

/** Where a mask has `true`. */
export function markedPaths(mask: Value | undefined): Path[] {
  if (mask === true) return [[]];
  const members = Array.isArray(mask) ? [...mask.entries()] : isObject(mask) ? Object.entries(mask) : [];
  return members.flatMap(([step, inner]) => markedPaths(inner).map((path) => [step, ...path]));
}

function readSecrets(plan: Attributes, priorOutputs: Attributes): Attributes {
  const declared = member(member(plan.configuration, "root_module"), "variables");
  const secrets: [string, Value | undefined][] = [];
  for (const [name, variable] of Object.entries(objectField(plan, "variables") ?? {})) {
    const declaration = member(declared, name);
    if (!member(declaration, "sensitive") && !isSecretName(name)) continue;
    secrets.push([`var.${name}`, member(variable, "value")], [`default.${name}`, member(declaration, "default")]);
  }
  for (const [name, change] of Object.entries(objectField(plan, "output_changes") ?? {})) {
    if (member(change, "before_sensitive") !== true && member(change, "after_sensitive") !== true) continue;
    secrets.push([`before.${name}`, member(change, "before")], [`after.${name}`, member(change, "after")]);
  }
  for (const [name, output] of Object.entries(priorOutputs)) {
    if (member(output, "sensitive")) secrets.push([`output.${name}`, member(output, "value")]);
  }
  return Object.fromEntries(secrets.map(([name, value]) => [name, value ?? null]));
}
