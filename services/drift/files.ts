// What a tool's file saw, and whether it can be trusted to have looked at everything.
import { type Observation, observationOfPlan } from "../../model/drift/observation.ts";
import type { Plan } from "../../model/plan.ts";
import { Problem } from "../../model/problem.ts";
import { type Recognised, recognise } from "../../model/secrets/recognise.ts";
import { type Attributes, equal, type Value } from "../../model/value.ts";
import { looksLikeTranscript, readPlanDocument } from "../record/files.ts";
import { parseDocument } from "../record/json-text.ts";
import { isEventLog } from "../record/pulumi/event-log.ts";
import { readPulumiObservation } from "../record/pulumi/observer.ts";
import { isPreview } from "../record/pulumi/preview.ts";
import { Configuration } from "../record/terraform/configuration.ts";
import { isTargeted } from "../record/terraform/targeting.ts";

export const TARGETED = "the refresh was limited to some targets";
const UNREFRESHED = "the plan shows no sign of a refresh; record one that was made with -refresh-only";

/** An observation, with the secrets that were met while it was taken. */
export interface Observed {
  observation: Observation;
  secrets: Recognised;
}

/** Reads a plan's JSON, or the log of a Pulumi refresh. */
export function readObservation(bytes: Uint8Array): Observed {
  if (looksLikeTranscript(bytes))
    throw new Problem("invalid", "it is the stream of `plan -json`, which has no values; use `show -json PLANFILE`");
  const document = isEventLog(bytes) ? undefined : parseDocument(bytes);
  if (!document || isPreview(document)) return withSecrets({ ...readPulumiObservation(bytes)!, mayOmit: true });
  const plan = readPlanDocument(document);
  const configuration = new Configuration(document);
  const observation = observationOfPlan(plan, (address) => configuration.declared(address));
  observation.failure ??= doubtAbout(plan, document);
  // A plan with no state behind it was made in the wrong workspace, if the stack has resources.
  observation.mayOmit = observation.stored.length === 0;
  return withSecrets(observation, plan.secrets);
}

/**
 * A refresh-only plan cannot skip its refresh. Any other has the same JSON with `-refresh=false` as when nothing has
 * drifted, so only a value that it found changed proves that it looked. The engine, told not to refresh, still reads
 * what an interrupted run touched, and so has to say that it did not look.
 */
function doubtAbout({ refreshOnly, drift }: Plan, document: Attributes): string | undefined {
  if (document.refreshed === false) return UNREFRESHED;
  if (refreshOnly) return isTargeted(document) ? TARGETED : undefined;
  return drift.every(({ before, after }) => equal(before?.attributes, after?.attributes)) ? UNREFRESHED : undefined;
}

export function withSecrets(observation: Observation, marked: Value = null): Observed {
  const observed = observation.readings.flatMap((reading) => reading.observed ?? []);
  return { observation, secrets: recognise([...observation.stored, ...observed], marked) };
}
