import { isCheckable, type Observation } from "../../model/drift/observation.ts";
import { cloudIdOf, type RawResource } from "../../model/resource.ts";
import { equal } from "../../model/value.ts";
import type { StackView } from "../history/stack-view.ts";
import type { StateRow } from "../history/timeline.ts";

/** How many revisions are undone in the search. */
const MAX_STEPS = 5000;

/**
 * The state that a file was made against. Plans carry no serial, and imported times can be approximate, so it is the
 * one that has most in common with the file's own stored side, and the latest of those.
 */
export function locate(view: StackView, { time, stored, readings }: Observation): StateRow | undefined {
  const { timeline, revisions } = view;
  const start = timeline.readableState(latestPossible(view, time));
  if (!start) return undefined;
  const expected = new Map(stored.filter(isCheckable).map((resource) => [resource.address, resource]));
  if (expected.size <= readings.length) return start;

  const mismatches = new Map<string, number>(Array.from(expected.keys(), (address) => [address, 2]));
  let distance = 2 * expected.size;
  const place = (address: string, resource: RawResource | undefined): void => {
    const mismatch = mismatchOf(expected.get(address), resource);
    distance += mismatch - (mismatches.get(address) ?? 0);
    mismatches.set(address, mismatch);
  };
  for (const resource of view.snapshot(start).resources()) if (isCheckable(resource)) place(resource.address, resource);

  let best = { position: start.position, distance };
  for (let position = start.position, steps = 0; position > 1 && best.distance > 0 && steps < MAX_STEPS; position--) {
    const undone = revisions.between(position - 1, position).filter((each) => isCheckable(revisions.name(each)));
    for (const revision of undone) place(revisions.name(revision).address, undefined);
    for (const { identity } of undone) {
      const [earlier] = revisions.before(identity, position, 1);
      if (earlier) place(revisions.name(earlier).address, revisions.resource(earlier));
    }
    steps += undone.length + 1;
    if (distance < best.distance) best = { position: position - 1, distance };
  }
  return timeline.readableState(best.position);
}

/** A file cannot be about a state that was certainly written after it. Its time is cut to the second. */
function latestPossible({ timeline }: StackView, time: number | undefined): number | undefined {
  const last = timeline.state();
  if (time === undefined || !last || timeline.deployment(last.deployment)!.approximate) return last?.position;
  return timeline.stateAtTime(time + 1000)?.position;
}

function mismatchOf(expected: RawResource | undefined, found: RawResource | undefined): number {
  if (!expected || !found) return expected || found ? 2 : 0;
  if (cloudIdOf(expected) !== cloudIdOf(found)) return 2;
  return equal(expected.attributes, found.attributes) ? 0 : 1;
}
