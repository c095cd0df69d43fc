import { type Assessment, hasRealDrift, identify } from "../../model/drift/assessment.ts";
import { isReal } from "../../model/drift/difference.ts";
import { type Observation, observationOfPlan } from "../../model/drift/observation.ts";
import type { EventPayloads } from "../../model/events.ts";
import { type Recognised, recognise } from "../../model/secrets/recognise.ts";
import type { Value } from "../../model/value.ts";
import type { Core } from "../core.ts";
import { reportSecrets } from "../history/secrets.ts";
import type { StateRow } from "../history/timeline.ts";
import type { Draft } from "../log/draft.ts";
import { parseDocument, readPlanDocument } from "../record/files.ts";
import { isEventLog } from "../record/pulumi/event-log.ts";
import { readPulumiObservation } from "../record/pulumi/observer.ts";
import { isPreview } from "../record/pulumi/preview.ts";
import { isTargeted } from "../record/terraform/targeting.ts";
import { assess, stateBehind } from "./assess.ts";
import { attachAssessment } from "./assessments.ts";
import { adoptConfiguredRules } from "./decisions.ts";

export const TARGETED = "the refresh was limited to some targets";

/** An observation, with the secrets that were met while it was taken. */
export interface Observed {
  observation: Observation;
  secrets: Recognised;
}

export interface Check extends Pick<EventPayloads["drift.checked"]["data"], "source" | "scheduled"> {
  time: number;
  state: StateRow | undefined;
  assessment: Assessment;
  secrets?: Recognised | undefined;
}

/** Reads a plan's JSON, or the log of a Pulumi refresh. */
export function readObservation(bytes: Uint8Array): Observed {
  const document = isEventLog(bytes) ? undefined : parseDocument(bytes);
  if (!document || isPreview(document)) return withSecrets({ ...readPulumiObservation(bytes)!, mayOmit: true });
  const plan = readPlanDocument(document);
  const observation = observationOfPlan(plan);
  if (plan.refreshOnly && isTargeted(document)) observation.failure ??= TARGETED;
  // A configuration with no state behind it was planned in the wrong workspace, if the stack has resources.
  observation.mayOmit = observation.stored.length === 0 && "configuration" in document;
  return withSecrets(observation, plan.secrets);
}

export function withSecrets(observation: Observation, marked: Value = null): Observed {
  const observed = observation.readings.flatMap((reading) => reading.observed ?? []);
  return { observation, secrets: recognise([...observation.stored, ...observed], marked) };
}

/** Logs a file as a check that was made at the file's own time. Returns the version of its event. */
export async function recordFile(core: Core, stack: string, actor: string, bytes: Uint8Array): Promise<number> {
  const { observation, secrets } = readObservation(bytes);
  const time = observation.time ?? core.now();
  const state = await stateBehind(core, stack, observation);
  const assessment = await assess({ core, stack, observation, state, time });
  return core.log.write(stack, actor, (draft) =>
    addCheck(core, draft, { source: "file", time, state, assessment, secrets }),
  );
}

export function addCheck(
  core: Core,
  draft: Draft,
  { source, scheduled, time, state, assessment, secrets }: Check,
): number {
  if (secrets) reportSecrets(core.db, draft, secrets);
  adoptConfiguredRules(core, draft);
  const { differing, unchecked, checked, failure } = assessment;
  const real = differing.filter(hasRealDrift).map((each) => {
    const identities = each.differences.filter(isReal).map((difference) => identify(each, difference).whole);
    return [each.address, identities, each.lostTo, each.violations];
  });
  const signature = draft.stream.key.digest(
    `check ${JSON.stringify([source, state?.version, real, unchecked, failure])}`,
  );
  return draft.add({
    type: "drift.checked",
    time,
    data: {
      source,
      state: state?.version,
      checked,
      drifted: real.length,
      unchecked: unchecked.length,
      failure,
      scheduled,
    },
    raw: { ...attachAssessment(core.history, draft, assessment), signature: signature.slice(0, 16) },
  });
}

export function failedAssessment(failure: string): Assessment {
  return { differing: [], unchecked: [], checked: 0, failure };
}
