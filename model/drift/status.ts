import type { Assessment } from "./assessment.ts";
import { covers } from "./ignore.ts";
import type { AssessedLook, Tracker } from "./tracker.ts";

export const STATUSES = ["clean", "drifted", "unknown"] as const;
export type Status = (typeof STATUSES)[number];

export interface Standing {
  status: Status;
  /** The look that the status rests on. */
  look: AssessedLook | undefined;
  /** Its unchecked resources, without those that a rule covers. */
  unchecked: Assessment["unchecked"];
  /** When every resource was last read. */
  lastGood: number | undefined;
  /** Since when not every resource could be read. */
  unknownSince: number | undefined;
}

/** "Could not look" is never clean. */
export function standingOf({ looks, open, rules }: Tracker): Standing {
  const uncheckedIn = ({ assessment }: AssessedLook): Assessment["unchecked"] =>
    assessment.unchecked.filter((each) => !rules.some((rule) => covers(rule, each, [])));
  const isGood = (look: AssessedLook): boolean =>
    look.assessment.failure === undefined && uncheckedIn(look).length === 0;
  // A targeted or broken plan that was recorded for other reasons says nothing about the checks.
  const telling = looks.filter((look) => look.source !== "plan" || isGood(look));
  const look = telling.at(-1) ?? looks.at(-1);
  const good = telling.findLastIndex(isGood);
  const isDrifted = [...open.values()].some(
    (finding) => finding.differing.kind !== "suspect" && (!look!.assessment.failure || finding.look.time >= look!.time),
  );
  return {
    status: isDrifted ? "drifted" : look && isGood(look) && open.size === 0 ? "clean" : "unknown",
    look,
    unchecked: look ? uncheckedIn(look) : [],
    lastGood: telling[good]?.time,
    unknownSince: telling[good + 1]?.time,
  };
}
