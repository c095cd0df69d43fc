import { parseJson, stringifyJson } from "../../model/json.ts";
import { keyOf, type RawResource } from "../../model/resource.ts";
import { recognisePlan } from "../../model/secrets/recognise.ts";
import type { Redactor } from "../../model/secrets/redactor.ts";
import { type Attributes, member, type Value } from "../../model/value.ts";
import type { Entry, Frame, Needs, PlanPart, StatePart } from "../../replay/analyzers/analyzer.ts";
import { plannedGraph } from "../gate/planned-graph.ts";
import { ownRedactor } from "../policies/own-redactor.ts";
import { objectsField } from "../record/fields.ts";
import { readPlan } from "../record/files.ts";
import { mapPlanEntries, planOfNoChange, withUnknownsNamed } from "../record/terraform/plan-entries.ts";
import { PLANNED_STATE_MEMBERS, plannedState } from "../record/terraform/planned-state.ts";
import { withShownValues } from "../record/terraform/shown-state.ts";
import { excerptsOf, ownPlanOf, planPart } from "./plan-part.ts";

/** A plan as a history of two deployments: one that changes nothing, and then itself. */
export function planFrames(bytes: Uint8Array, { parts, planMembers }: Needs): Frame[] {
  const plan = readPlan(bytes);
  const redactor = ownRedactor(recognisePlan(plan));
  const entryOf = (raw: RawResource): Entry => ({ key: keyOf(raw), resource: redactor.resource(raw) });
  const documentsOf = (own: Attributes | undefined): Pick<Frame, "plan" | "state"> => ({
    plan: own && parts.includes("plan") ? proposedPart(redactor, own, planMembers) : undefined,
    state:
      own && parts.includes("state") ? statePart(proposedPart(redactor, own, PLANNED_STATE_MEMBERS), parts) : undefined,
  });

  const { prior, planned, intent } = plannedGraph(plan);
  // Moving a resource introduces nothing, so it is at its new address on both sides.
  const moves = new Map(intent.moves);
  const before = prior.map((raw) => entryOf({ ...raw, address: moves.get(raw.address) ?? raw.address }));
  const whole = ownPlanOf(bytes);
  const own = whole && withoutValuesOf(whole, intent.forgets ?? []);
  const frames: Frame[] = [
    { deployment: 1, put: before, drop: [], ...documentsOf(own && planOfNoChange(own)) },
    { deployment: 2, put: planned.map(entryOf), drop: before.map((entry) => entry.key), ...documentsOf(own) },
  ];
  return parseJson(stringifyJson(frames), Number.POSITIVE_INFINITY) as unknown as Frame[];
}

/** Terraform lists a forgotten resource among the planned values, with none. It would fail every rule that wants one. */
function withoutValuesOf(plan: Attributes, addresses: string[]): Attributes {
  const { planned_values = {} } = plan;
  const kept = mapPlanEntries({ planned_values }, (entry) =>
    addresses.includes(String(entry.address)) ? undefined : entry,
  );
  return { ...plan, ...kept };
}

/** A recorded plan gets conftest's verdicts. One at the gate must not be decided by a value that it does not know. */
function proposedPart(redactor: Redactor, plan: Attributes, members: string[] | undefined): PlanPart {
  const part = planPart(redactor, plan, members);
  const [types, masks] = [new Map<string, string>(), new Map<string, Value>()];
  for (const { address, type, change, deposed } of objectsField(plan, "resource_changes")) {
    const mask = redactor.value(member(change, "after_unknown") ?? false);
    if (deposed || !stringifyJson(mask).includes("true")) continue;
    types.set(String(address), String(type));
    masks.set(String(address), mask);
  }
  const fill = (document: Attributes): Attributes => {
    const { resource_changes = [], planned_values = {} } = document;
    const filled = mapPlanEntries({ resource_changes, planned_values }, (entry) => {
      const mask = !entry.deposed && masks.get(String(entry.address));
      return mask ? objectsField(withUnknownsNamed({ resource_changes: [entry] }, mask), "resource_changes")[0] : entry;
    });
    return { ...document, ...filled };
  };
  const excerpts = excerptsOf(part.document, types).map((each) => ({ ...each, filled: fill(each.document) }));
  const filled = excerpts.length > 0 ? fill(part.document) : undefined;
  return { ...part, excerpts: [...part.excerpts, ...excerpts], filled, unknown: [] };
}

function statePart({ document, excerpts, filled }: PlanPart, parts: Needs["parts"]): StatePart {
  const stateOf = (plan: Attributes): Attributes =>
    parts.includes("values") ? withShownValues(plannedState(plan)) : plannedState(plan);
  const state = stateOf(document);
  return {
    patch: [{ op: "replace", path: "", value: state }],
    members: Object.keys(state),
    filled: filled && stateOf(filled),
    excerpts: excerpts.map((each) => ({
      ...each,
      document: stateOf(each.document),
      filled: each.filled && stateOf(each.filled),
    })),
  };
}
