import type { Assessment } from "../../model/drift/assessment.ts";
import { assessmentOf, type Compared, compare, withoutSuspects } from "../../model/drift/classify.ts";
import { isCheckable, type Observation } from "../../model/drift/observation.ts";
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
  const { observation: believed, suspects } = withoutSuspects(await withOmitted(whole));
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

/** What the state has and the observation leaves out was not looked at. */
async function withOmitted({ core, stack, observation, state }: Context): Promise<Observation> {
  if (!observation.mayOmit || observation.failure || !state) return observation;
  const listed = new Set(observation.stored.map(({ address }) => address));
  const omitted = await core.history.read(stack, (view) => {
    const snapshot = view.snapshot(state);
    const entries = [...snapshot.entries.values()].filter(({ name }) => isCheckable(name) && !listed.has(name.address));
    return entries.map((entry) => snapshot.resource(entry));
  });
  return {
    ...observation,
    stored: [...observation.stored, ...omitted],
    unchecked: [
      ...observation.unchecked,
      ...omitted.map(({ address }) => ({ address, reason: "the refresh did not cover it" })),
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
