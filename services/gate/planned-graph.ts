import type { Intent } from "../../model/changes.ts";
import type { Plan, PlannedChange } from "../../model/plan.ts";
import { keyOf, type RawResource } from "../../model/resource.ts";
import { equal, isEmpty } from "../../model/value.ts";

const WITH_VALUES = ["create", "update", "replace", "move", "no-op", "read"];

/** A whole stack on each side of a plan, with the resources that it leaves alone. */
interface PlannedGraph {
  prior: RawResource[];
  planned: RawResource[];
  intent: Intent;
}

/** `stored` is the stack's current state, which stands in for whatever a partial plan leaves out. */
export function plannedGraph(plan: Plan, stored: RawResource[] = []): PlannedGraph {
  const vanished = new Set(plan.drift.filter(({ after }) => !after).map(keyOf));
  const prior = new Map([...stored.filter((resource) => !vanished.has(keyOf(resource))), ...plan.prior].map(byKey));
  // A plan's prior state already has moved resources at their new addresses, and imported ones too.
  for (const change of plan.changes) {
    if (change.movedFrom) prior.delete(keyOf({ ...change, address: change.movedFrom }));
    if (change.before || change.importing) prior.delete(keyOf(change));
  }
  const planned = new Map(prior);
  for (const change of plan.changes) {
    if (change.before && !change.importing) prior.set(...byKey(change.before));
    // One object for both sides is copied to the worker once, and compared at no cost.
    const isSame = change.action === "no-op" && equal(change.before?.attributes, change.after?.attributes);
    if (change.after && !isStripped(change)) planned.set(keyOf(change), isSame ? change.before! : change.after);
    else planned.delete(keyOf(change));
  }
  const addressesOf = (action: PlannedChange["action"]): string[] =>
    plan.changes
      .filter((change) => change.action === action)
      .map(({ address, movedFrom }) => (action === "forget" && movedFrom) || address);
  const moves = plan.changes.flatMap(({ movedFrom, address, after }): [string, string][] =>
    movedFrom && after ? [[movedFrom, address]] : [],
  );
  return {
    prior: [...prior.values()],
    planned: [...planned.values()],
    intent: { moves, forgets: addressesOf("forget"), replaces: addressesOf("replace") },
  };
}

/** An action that a newer tool invents may leave no values, as `forget` does. Those are not there to be checked. */
function isStripped({ action, after }: PlannedChange): boolean {
  return !WITH_VALUES.includes(action) && isEmpty(after?.attributes);
}

function byKey(resource: RawResource): [string, RawResource] {
  return [keyOf(resource), resource];
}
