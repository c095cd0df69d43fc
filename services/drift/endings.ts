// Why a later look no longer saw a finding.
import { hasAbsorbed } from "../../model/drift/assessment.ts";
import type { Finding, Look, Sighting } from "../../model/drift/tracker.ts";
import type { RevisionRow } from "../history/revisions.ts";
import type { StackView } from "../history/stack-view.ts";
import type { DeploymentRow } from "../history/timeline.ts";
import { positionOf } from "./looks.ts";
import { deploymentOf, isPureMove, revisionsOf, writersOf } from "./writes.ts";

export interface Ending {
  how: "reverted" | "absorbed" | "removed" | "moved";
  /** Missing if it was put right outside any recorded deployment. */
  deployment?: DeploymentRow | undefined;
}

interface Write {
  deployment: DeploymentRow;
  /** Missing if the state came out the same, or the history begins without the resource. */
  revision?: RevisionRow | undefined;
  isAbsent?: boolean;
}

/** The first deployment that wrote a drifted resource, or its state, after it was seen and before another look. */
export function firstWriteBetween(view: StackView, { differing, look }: Sighting, later: Look): Write | undefined {
  const [from, upTo] = [positionOf(view.timeline, look), positionOf(view.timeline, later)];
  if (upTo <= from) return undefined;
  const revisions: RevisionRow[] = [];
  for (const revision of revisionsOf(view, differing.address, from, upTo)) {
    if (revision.position <= from) break;
    revisions.push(revision);
  }
  const changer = revisions.length > 0 ? deploymentOf(view, revisions.at(-1)!) : undefined;
  const writer = writersOf(view, differing.address).find(({ position }) => position > from && position <= upTo);
  if (writer && (!changer || writer.number < changer.number)) return { deployment: writer };
  if (!changer && from === 0)
    return { deployment: view.timeline.deployment(view.timeline.state(1)!.deployment)!, isAbsent: true };
  // One deployment can write the refreshed state first, and its own change after.
  return changer && { deployment: changer, revision: revisions.find(({ position }) => position <= changer.position) };
}

export function endingOf(view: StackView, finding: Finding, later: Look): Ending {
  const { deployment, revision, isAbsent } = firstWriteBetween(view, finding, later) ?? {};
  if (!deployment) return unwrittenEnding(view, finding, later);
  if (!revision && !isAbsent) return { how: "reverted", deployment };
  const { differing, differences } = finding;
  const resource = revision && view.revisions.resource(revision);
  if (!revision || !resource) return { how: differing.kind === "deleted" ? "absorbed" : "removed", deployment };
  if (differing.kind === "changed" && differences.some((each) => hasAbsorbed(resource, differing, each))) {
    return { how: "absorbed", deployment };
  }
  const wasWritten = writersOf(view, resource.address).some(({ id }) => id === deployment.id);
  return { how: isPureMove(revision) && !wasWritten ? "moved" : "reverted", deployment };
}

/** An item that a stale list still held needs no write to be absorbed: the next deployment's refresh confirms it. */
function unwrittenEnding(
  { timeline, revisions }: StackView,
  { differing, differences, look }: Finding,
  later: Look,
): Ending {
  const from = positionOf(timeline, look);
  const revision = positionOf(timeline, later) > from ? revisions.lastAt(differing.address, from) : undefined;
  const stored = revision && revisions.resource(revision);
  if (!stored || !differences.some((each) => each.item === "added" && hasAbsorbed(stored, differing, each))) {
    return { how: "reverted" };
  }
  return { how: "absorbed", deployment: timeline.deployment(timeline.state(from + 1)!.deployment) };
}
