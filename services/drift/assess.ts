import type { Assessment } from "../../model/drift/assessment.ts";
import { assessmentOf, type Compared, compare, withoutSuspects } from "../../model/drift/classify.ts";
import type { Observation } from "../../model/drift/observation.ts";
import type { Core } from "../core.ts";
import type { StateRow } from "../history/timeline.ts";
import { Pacer } from "../pacer.ts";
import type { Context } from "./context.ts";
import { explainByChildren } from "./explain-children.ts";
import { locate } from "./locate.ts";
import { findParentUpdates } from "./lost-children.ts";

/** Classifies every difference of an observation, whatever its source. */
export async function assess(whole: Context): Promise<Assessment> {
  const { observation, suspects } = withoutSuspects(whole.observation);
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
  assessment.differing.push(...suspects);
  return assessment;
}

/** The state that a file or a tool's run was made against, if the stack has any. */
export async function stateBehind(
  { history }: Core,
  stack: string,
  observation: Observation,
): Promise<StateRow | undefined> {
  return history.store.stream(stack) && history.read(stack, (view) => locate(view, observation));
}
