import { type Assessment, hasRealDrift, identify } from "../../model/drift/assessment.ts";
import { isReal } from "../../model/drift/difference.ts";
import type { EventPayloads } from "../../model/events.ts";
import type { Recognised } from "../../model/secrets/recognise.ts";
import type { Core } from "../core.ts";
import { reportSecrets } from "../history/secrets.ts";
import type { StateRow } from "../history/timeline.ts";
import type { Draft } from "../log/draft.ts";
import { assess, stateBehind } from "./assess.ts";
import { attachAssessment } from "./assessments.ts";
import { adoptConfiguredRules } from "./decisions.ts";
import { readObservation } from "./files.ts";

export interface Check extends Pick<EventPayloads["drift.checked"]["data"], "source" | "scheduled"> {
  time: number;
  state: StateRow | undefined;
  assessment: Assessment;
  secrets?: Recognised | undefined;
}

/** Logs a file as a check that was made at the file's own time. Returns the version of its event. */
export async function recordFile(core: Core, stack: string, actor: string, bytes: Uint8Array): Promise<number> {
  const { observation, secrets } = readObservation(bytes);
  const time = observation.time ?? core.now();
  const state = await stateBehind(core, stack, observation);
  // As in the wrong workspace. With a state to go by, each of its resources is listed as unchecked instead.
  if (!state && observation.stored.length === 0) observation.failure ??= "the file lists no resources";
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
