import { hasRealDrift } from "../../model/drift/assessment.ts";
import type { RawResource } from "../../model/resource.ts";
import type { StackView } from "../history/stack-view.ts";
import { positionOf, seriesOf } from "./looks.ts";

export interface PastObservation {
  time: number;
  /** The id of the deployment that it follows. */
  deployment: string;
  actor: string;
  /** Every resource that really differed from the state, as it was seen. Ignore rules do not hide exposure. */
  changes(): { key: string; resource?: RawResource | undefined }[];
}

/**
 * What checks saw, oldest first, each time that it changed. Those that could not look at everything are left out unless
 * they saw drift. Recorded plans count once `assessPlans` has run.
 */
export function observationsOf(view: StackView): PastObservation[] {
  const { timeline, revisions } = view;
  return seriesOf(view.history, view.stream).flatMap((series) => {
    const assessment = series.assessment();
    const position = positionOf(timeline, { state: series.state ?? undefined, time: series.time });
    if (!assessment || position === 0) return [];
    const real = assessment.differing.filter((each) => each.kind !== "suspect" && hasRealDrift(each));
    if (real.length === 0 && (assessment.failure || assessment.unchecked.length > 0)) return [];
    const changes: PastObservation["changes"] = () =>
      real.flatMap(({ address: key, kind, stored, observed, sensitive }) => {
        const revision = revisions.lastAt(key, position);
        const base = revision && revisions.resource(revision);
        if (!base) return [];
        if (kind === "deleted") return [{ key }];
        const kept = Object.entries(base.attributes).filter(([name]) => !Object.hasOwn(stored, name));
        const attributes = { ...Object.fromEntries(kept), ...observed };
        return [{ key, resource: { ...base, attributes, sensitive: [...base.sensitive, ...sensitive] } }];
      });
    return [{ time: series.time, deployment: timeline.state(position)!.deployment, actor: series.actor, changes }];
  });
}
