// The past versions of standalone children, which a parent's stored list can still hold. Replay keeps the same as it goes
// (`replay/graveyard.ts`). A check stands at one state, so it looks them up in the revisions.
import { asTerraform } from "../../model/bridge/bridge.ts";
import type { Relative } from "../../model/drift/explain.ts";
import type { RawResource } from "../../model/resource.ts";
import type { RevisionRow } from "../history/revisions.ts";
import type { StackView } from "../history/stack-view.ts";
import { readPlan } from "../record/files.ts";
import { isOf, type Types } from "./relatives.ts";
import { deploymentOf, isPureMove, revisionsOf } from "./writes.ts";

/** Of what was deleted or changed between two positions. What was only moved or forgotten still exists. */
export function tombstonesBetween(view: StackView, after: number, upTo: number, types: Types): Relative[] {
  const ends = view.revisions
    .between(after, upTo)
    .filter((each) => each.action !== "create" && each.action !== "forget" && each.paths !== null && !isPureMove(each));
  const planned = after === 0 ? endedByFirstPlan(view).filter((each) => isOf(types, each)) : [];
  return [...tombstonesOf(view, ends, types), ...planned.map(asTerraform)];
}

/** The versions that some revisions ended. */
export function tombstonesOf({ revisions }: StackView, ends: RevisionRow[], types: Types): Relative[] {
  return ends
    .filter((each) => isOf(types, revisions.name(each)))
    .flatMap(({ identity, position }) => revisions.before(identity, position, 1))
    .flatMap((earlier) => revisions.resource(earlier) ?? [])
    .map(asTerraform);
}

/** Where the history begins in mid-life, only its first plan knows what went just before. */
function endedByFirstPlan({ timeline, history, stream }: StackView): RawResource[] {
  const plans = timeline.attachments(timeline.state(1)!.deployment).filter(({ kind }) => kind === "plan");
  return plans
    .flatMap((ref) => readPlan(history.documents.read(stream, ref)).changes)
    .flatMap(({ action, before }) => (before && ["delete", "replace", "update"].includes(action) ? [before] : []));
}

/** The state before the deployment that last changed a resource: its lists can hold whatever was removed since. */
export function lastRefreshOf(view: StackView, address: string, position: number): { position: number; time: number } {
  for (const revision of revisionsOf(view, address, position)) {
    if (isPureMove(revision)) continue;
    const deployment = deploymentOf(view, revision);
    return { position: view.timeline.positionBefore(deployment.number), time: deployment.time };
  }
  return { position, time: view.timeline.state(position)?.time ?? 0 };
}
