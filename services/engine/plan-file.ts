// A preview in the form of `tofu show -json`, which the gate, the log and every other reader of plans already take.
import { stringifyJson } from "../../model/json.ts";
import type { Path } from "../../model/path.ts";
import type { Reference } from "../../model/plan.ts";
import type { ResourceName } from "../../model/resource.ts";
import { type Attributes, equal, isObject, mapMembers, Unknown, type Value } from "../../model/value.ts";
import type { Change, Preview } from "./change.ts";
import type { Marked } from "./program/evaluate.ts";
import { expressionOf } from "./program/output.ts";
import type { Extras } from "./server/schemas.ts";
import { nameOfObject, type StoredObject } from "./state-file.ts";
import { asWritten, dependenciesOf, exposed, marksOf, nullForUnknown } from "./stored.ts";

type Side = Marked<Attributes> | undefined;

export function planFile(
  { operation, time, changes, dropped, outputs }: Preview,
  createsFirst: ReadonlySet<Change>,
): Buffer {
  const existing = changes.filter(({ prior }) => prior);
  const proposed = changes.filter((change) => operation !== "refresh" && (change.prior || change.declaration));
  const document = {
    format_version: "1.2",
    timestamp: new Date(time).toISOString(),
    errored: false,
    // Not a member of the tools' format, which cannot say whether a plan looked.
    refreshed: existing.every(({ refreshed, upgraded, importing }) => refreshed || importing || !upgraded),
    prior_state: { values: { root_module: { resources: existing.map(priorEntry) } } },
    resource_drift: changes.filter(hasDrifted).map(driftEntry),
    resource_changes: [
      ...proposed.map((change) => changeEntry(change, createsFirst.has(change))),
      ...dropped.filter(({ block }) => block.mode !== "data").map(droppedEntry),
    ],
    output_changes: mapMembers(outputs, (output) => {
      const { value = null, sensitive = false } = output as Attributes;
      return { after: nullForUnknown(value), after_unknown: unknownMask(value), after_sensitive: sensitive };
    }),
  };
  return Buffer.from(stringifyJson(document));
}

export function hasDrifted({ upgraded, prior, importing }: Change): boolean {
  return upgraded !== undefined && (importing === true || !equal(upgraded.attributes, prior?.attributes));
}

function sideOf({ schema, stored, decision }: Change, values: { attributes: Attributes } | undefined): Side {
  return values && exposed(schema, values.attributes, [...(stored ? marksOf(stored) : []), ...(decision?.marks ?? [])]);
}

function nameEntry({ address, deposed, mode, type, provider }: ResourceName): object {
  return { address, deposed, mode, type, provider_name: provider };
}

function priorEntry(change: Change): object {
  const { name, stored, prior } = change;
  const { value, secrets } = sideOf(change, prior)!;
  return {
    ...nameEntry(name),
    values: value,
    sensitive_values: maskOf(secrets),
    depends_on: stored && dependenciesOf(stored),
    tainted: stored?.instance.status === "tainted",
  };
}

function driftEntry(change: Change): object {
  const after = change.importing ? undefined : sideOf(change, change.prior);
  return {
    ...nameEntry(nameOfObject(change.stored!)),
    change: sides([after ? "update" : "delete"], sideOf(change, change.upgraded), after),
  };
}

function changeEntry(change: Change, createsFirst: boolean): object {
  const { name, action, stored, prior, decision, result, importing } = change;
  const actions = action !== "replace" ? [action] : createsFirst ? ["create", "delete"] : ["delete", "create"];
  return {
    ...nameEntry(name),
    previous_address: stored && prior && nameOfObject(stored).address,
    action_reason: decision?.reason,
    change: {
      ...sides(actions, sideOf(change, prior), sideOf(change, result ?? decision?.planned)),
      importing: importing ? {} : undefined,
    },
    statetape: change.declaration && extrasOf(change),
  };
}

function droppedEntry(object: StoredObject): object {
  return { ...nameEntry(nameOfObject(object)), change: sides(["forget"], asWritten(object), undefined) };
}

function sides(actions: string[], before: Side, after: Side): object {
  return {
    actions,
    before: before?.value ?? null,
    after: after ? nullForUnknown(after.value) : null,
    after_unknown: after ? unknownMask(after.value) : false,
    before_sensitive: maskOf(before?.secrets ?? []),
    after_sensitive: maskOf(after?.secrets ?? []),
  };
}

function extrasOf({ declaration, decision }: Change): Extras {
  const { inputs, dependencies } = declaration!;
  const given = expressionOf(inputs) ? [] : Object.entries(inputs as object).filter(([, input]) => input !== null);
  const references = given.flatMap(([name, input]): [string, Reference][] => {
    const source = expressionOf(input);
    const isDirect =
      source?.kind === "reference" && source.path.length === 1 && decision!.config[name] instanceof Unknown;
    return isDirect ? [[name, { address: source.address, attribute: String(source.path[0]) }]] : [];
  });
  return { references: Object.fromEntries(references), declared: given.map(([name]) => name), dependencies };
}

function unknownMask(value: Value): Value {
  if (Array.isArray(value)) return value.map(unknownMask);
  if (!isObject(value)) return value instanceof Unknown;
  return Object.fromEntries(Object.entries(mapMembers(value, unknownMask)).filter(([, mask]) => mask !== false));
}

function maskOf(paths: Path[]): Value {
  if (paths.length === 0 || paths.some((path) => path.length === 0)) return paths.length > 0;
  const within = (key: string | number): Value =>
    maskOf(paths.filter(([first]) => first === key).map((path) => path.slice(1)));
  const keys = [...new Set(paths.map(([first]) => first!))];
  if (keys.some((key) => typeof key === "string")) return Object.fromEntries(keys.map((key) => [key, within(key)]));
  return Array.from({ length: Math.max(...(keys as number[])) + 1 }, (_, index) => within(index));
}
