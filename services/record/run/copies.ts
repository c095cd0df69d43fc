// A team can both record its runs and import its bucket, which then holds a copy of each state that a run wrote.
import type { Core } from "../../core.ts";
import type { DeploymentRow, Timeline } from "../../history/timeline.ts";
import type { StateHeader } from "../state-format.ts";
import { openRuns } from "./runs-projection.ts";

/** A bucket's times are whole seconds, by another clock. */
const SLACK_MS = 10_000;

/** The recorded run that wrote a state, as its final one or on the way to it. */
export function runThatWrote(
  timeline: Timeline,
  { serial, lineage }: StateHeader,
  time: number,
): DeploymentRow | undefined {
  if (serial === undefined) return undefined;
  const wrote = ({ source, number, position, time: started, finished }: DeploymentRow): boolean => {
    if (source !== "run" || time < started - SLACK_MS || time > (finished ?? time) + SLACK_MS) return false;
    const [before, after] = [timeline.state(timeline.positionBefore(number)), timeline.state(position)];
    const floor = before && before.lineage === lineage ? before.serial! : -1;
    return after !== undefined && after.lineage === lineage && floor < serial && serial <= after.serial!;
  };
  const near = timeline.stateAtTime(time - SLACK_MS)?.position ?? 0;
  return timeline
    .statesAfter(near, 20)
    .filter((state) => state.lineage === lineage && serial <= state.serial!)
    .map((state) => timeline.deployment(state.deployment)!)
    .find(wrote);
}

/** Copies from this time on may be those of a run that has not yet reported its state, and so have to wait for it. */
export function recordingSince({ db, history }: Core, stack: string): number | undefined {
  const stream = history.store.stream(stack);
  const starts = stream ? openRuns(db, stream).map(({ id }) => history.timeline(stream).deployment(id)!.time) : [];
  return starts.length > 0 ? Math.min(...starts) - SLACK_MS : undefined;
}
