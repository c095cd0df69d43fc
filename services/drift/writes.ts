// What deployments did to one resource.
import { and, eq } from "drizzle-orm";
import type { RevisionRow } from "../history/revisions.ts";
import type { StackView } from "../history/stack-view.ts";
import type { DeploymentRow } from "../history/timeline.ts";
import { driftWrites } from "./tables.ts";

const PAGE = 16;

/** The deployments whose plan or stream shows that they wrote a resource, oldest first. */
export function writersOf({ db, stream, timeline }: StackView, address: string): DeploymentRow[] {
  return db
    .select()
    .from(driftWrites)
    .where(and(eq(driftWrites.stream, stream.id), eq(driftWrites.address, address)))
    .all()
    .flatMap(({ deployment: id, ran }) => {
      const deployment = timeline.deployment(id);
      return deployment && (ran || ["succeeded", "recorded"].includes(deployment.outcome)) ? [deployment] : [];
    })
    .sort((a, b) => a.number - b.number);
}

/** The revisions that changed what is at an address at `from`, newest first from `upTo`, across its moves. */
export function* revisionsOf(
  { revisions }: StackView,
  address: string,
  from: number,
  upTo = from,
): Generator<RevisionRow> {
  const identity = revisions.lastAt(address, from || upTo)?.identity;
  if (identity === undefined) return;
  for (let page = revisions.before(identity, upTo + 1, PAGE); page.length > 0; ) {
    yield* page.filter(({ paths }) => paths !== null);
    page = revisions.before(identity, page.at(-1)!.position, PAGE);
  }
}

export function deploymentOf({ timeline }: StackView, { position }: RevisionRow): DeploymentRow {
  return timeline.deployment(timeline.state(position)!.deployment)!;
}

export function isPureMove({ action, paths }: RevisionRow): boolean {
  return action === "move" && paths === "";
}

export function endOf({ finished, time }: DeploymentRow): number {
  return finished ?? time;
}
