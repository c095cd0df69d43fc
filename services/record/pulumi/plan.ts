import type { Plan, PlannedAction, PlannedChange } from "../../../model/plan.ts";
import { Problem } from "../../../model/problem.ts";
import { keyOf, type RawResource, type ResourceName } from "../../../model/resource.ts";
import { isSecretName } from "../../../model/secrets/rules.ts";
import { type Attributes, equal, member, UNKNOWN } from "../../../model/value.ts";
import { objectField, textsField } from "../fields.ts";
import { Repeats } from "../repeats.ts";
import { type EngineRun, type EngineStep, isRefresh } from "./events.ts";
import { nameOf, readProperties, readResource } from "./resource.ts";

const ACTIONS: Record<string, PlannedAction> = { same: "no-op", import: "no-op", discard: "forget" };

/** The halves of a replacement, which also has a step of its own. */
const HALF = /-replace(?:ment|d)$|^remove-pending-replace$/;

/** What a run meant to do, and what its refresh saw. The run may be a preview or a real one. */
export function planOf(run: EngineRun): Plan {
  const replaced = new Set(run.steps.filter(({ op }) => op === "replace").map(({ urn }) => urn));
  const refreshes = run.steps.filter(({ op, outcome }) => op === "refresh" && outcome === "succeeded");
  const planned = run.steps.filter(({ op, urn }) => op !== "refresh" && !(HALF.test(op) && replaced.has(urn)));
  const observed = distinct(refreshes.map(observe));
  const changes = distinct(planned.map(readChange));
  const prior = new Map<string, RawResource>();
  for (const resource of [...observed.map(({ after }) => after), ...changes.map(({ before }) => before)]) {
    if (resource) prior.set(keyOf(resource), resource);
  }
  const unfinished = run.steps.some(({ op, outcome }) => op === "refresh" && outcome !== "succeeded");
  return {
    time: run.started,
    errored: !run.complete || unfinished || run.errors.length > 0,
    refreshOnly: isRefresh(run),
    partial: run.abridged,
    prior: [...prior.values()],
    changes,
    drift: observed.filter(({ action }) => action !== "no-op"),
    secrets: Object.fromEntries(
      Object.entries(run.config).filter(([name, value]) => isSecretName(name) && value !== "[secret]"),
    ),
  };
}

/** Pulumi's own verdict comes from the provider, and hides changed outputs. So the two sides are compared here. */
export function observe(step: EngineStep): PlannedChange {
  const old = stateOf(step, step.old);
  const name = nameOf(old);
  const before = readResource(old, name);
  if (!step.new) return { ...name, action: "delete", before };
  const after = readResource(step.new, name);
  const [was, is] = [readProperties(old, "outputs").values, readProperties(step.new, "outputs").values];
  // An output that has gone must not be filled in from the inputs.
  for (const key in was) if (key !== "id" && !Object.hasOwn(is, key)) delete after.attributes[key];
  before.sensitive = after.sensitive = [...before.sensitive, ...after.sensitive];
  return { ...name, action: equal(before.attributes, after.attributes) ? "no-op" : "update", before, after };
}

/** The resource that a step is about. The old side of a replacement is already marked for deletion. */
export function subjectOf(step: EngineStep): ResourceName {
  return nameOf(stateOf(step, step.new ?? step.old));
}

/** With an alias, the old side has the former URN. */
export function actionOf({ op, urn, old }: EngineStep): Pick<PlannedChange, "action" | "movedFrom"> {
  const movedFrom = typeof old?.urn === "string" && old.urn !== urn ? old.urn : undefined;
  const action = Object.hasOwn(ACTIONS, op) ? ACTIONS[op]! : op;
  return { action: action === "no-op" && movedFrom ? "move" : action, movedFrom };
}

function readChange(step: EngineStep): PlannedChange {
  const name = subjectOf(step);
  const { action, movedFrom } = actionOf(step);
  const before = step.old && readResource(step.old, { ...name, address: movedFrom ?? name.address });
  const after = step.new && readResource(step.new, name);
  if (after && (step.planning || step.outcome !== "succeeded")) after.attributes = foresee(step, after, before);
  // A mark on either side covers both: a value that becomes a secret was one already.
  if (before && after) before.sensitive = after.sensitive = [...before.sensitive, ...after.sensitive];
  const declared = step.new && declaredIn(step.new);
  return { ...name, action, movedFrom, importing: step.op === "import" || undefined, before, after, declared };
}

/** Bridged providers add defaults to the program's inputs, and list them. */
function declaredIn(state: Attributes): string[] {
  const defaults = textsField(objectField(state, "inputs") ?? {}, "__defaults");
  const inputs = Object.entries(readProperties(state, "inputs").values);
  return inputs.filter(([name, value]) => value !== null && !defaults.includes(name)).map(([name]) => name);
}

/** The attributes after a step that has not run. Providers foresee some outputs, or none. */
function foresee({ op, old, new: next }: EngineStep, after: RawResource, before: RawResource | undefined): Attributes {
  const inputs = readProperties(next!, "inputs").values;
  const foreseen = { ...after.attributes };
  for (const key in inputs) if (foreseen[key] === UNKNOWN) foreseen[key] = inputs[key]!;
  if (op === "same" && before) return before.attributes;
  if (op !== "update" || !before) return after.mode === "managed" ? { ...foreseen, id: next!.id || UNKNOWN } : foreseen;

  const kept = { ...before.attributes };
  for (const key in readProperties(old!, "inputs").values) if (member(inputs, key) === undefined) delete kept[key];
  return { ...kept, ...foreseen, ...(kept.id !== undefined && { id: kept.id }) };
}

function stateOf({ urn }: EngineStep, state: Attributes | undefined): Attributes {
  if (!state) throw new Problem("invalid", `a step of ${urn} does not hold the resource`);
  return state;
}

/** Numbers the old copies that share a URN, as a state does. */
function distinct(changes: PlannedChange[]): PlannedChange[] {
  const [seen, repeats] = [new Set<string>(), new Repeats()];
  return changes.map((change) => {
    if (change.deposed === undefined || seen.size < seen.add(keyOf(change)).size) return change;
    const { deposed } = repeats.next(change);
    const [before, after] = [change.before, change.after].map((side) => side && { ...side, deposed });
    return { ...change, deposed, before, after };
  });
}
