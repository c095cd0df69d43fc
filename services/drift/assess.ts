import type { Assessment } from "../../model/drift/assessment.ts";
import { assessmentOf, type Compared, compare, withoutSuspects } from "../../model/drift/classify.ts";
import { isCheckable, type Observation } from "../../model/drift/observation.ts";
import type { RawResource } from "../../model/resource.ts";
import type { Core } from "../core.ts";
import type { StateRow } from "../history/timeline.ts";
import { Pacer } from "../pacer.ts";
import type { Context } from "./context.ts";
import { explainByChildren } from "./explain-children.ts";
import { locate } from "./locate.ts";
import { findParentUpdates } from "./lost-children.ts";
import { withSurvivors } from "./survivors.ts";
import { addViolations } from "./violations.ts";

/** Classifies every difference of an observation, whatever its source. */
export async function assess(whole: Context): Promise<Assessment> {
  const omitted = await omittedFrom(whole);
  const { observation: believed, suspects } = whole.observation.mayOmit
    ? withoutSuspects(withUnchecked(whole.observation, omitted))
    : withoutSuspects(whole.observation, omitted);
  const observation = await withSurvivors({ ...whole, observation: believed });
  const context = { ...whole, observation };
  const compared: Compared[] = [];
  const pacer = new Pacer();
  for (const reading of observation.readings) {
    compared.push(compare(reading));
    if (pacer.due) await pacer.pause();
  }
  await explainByChildren(context, compared);
  const assessment = assessmentOf(observation, compared);
  const updates = await findParentUpdates(context);
  for (const differing of assessment.differing) differing.lostTo = updates.get(differing.address);
  await addViolations(context, assessment);
  assessment.differing.push(...suspects);
  return assessment;
}

/** What the state has and the observation leaves out. */
async function omittedFrom({ core, stack, observation, state }: Context): Promise<RawResource[]> {
  const listsOnlyDrift = observation.stored.length === observation.readings.length;
  if (!(observation.mayOmit || listsOnlyDrift) || observation.failure || !state) return [];
  const listed = new Set(observation.stored.map(({ address }) => address));
  return core.history.read(stack, (view) => {
    const snapshot = view.snapshot(state);
    const entries = [...snapshot.entries.values()].filter(({ name }) => isCheckable(name) && !listed.has(name.address));
    return entries.map((entry) => snapshot.resource(entry));
  });
}

function withUnchecked(observation: Observation, skipped: RawResource[]): Observation {
  return {
    ...observation,
    stored: [...observation.stored, ...skipped],
    unchecked: [
      ...observation.unchecked,
      ...skipped.map(({ address }) => ({ address, reason: "the refresh did not cover it" })),
    ],
  };
}

/** The state that a file or a tool's run was made against, if the stack has any. */
export async function stateBehind(
  { history }: Core,
  stack: string,
  observation: Observation,
): Promise<StateRow | undefined> {
  return history.store.stream(stack) && history.read(stack, (view) => locate(view, observation));
}
