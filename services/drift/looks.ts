// Reads a stack's checks and recorded plans back, in the order in which they looked.
import { and, eq, isNull, max, ne, or, sql } from "drizzle-orm";
import { type Assessment, hasRealDrift } from "../../model/drift/assessment.ts";
import type { Look } from "../../model/drift/tracker.ts";
import type { Core } from "../core.ts";
import type { History } from "../history/history.ts";
import type { Timeline } from "../history/timeline.ts";
import { compress, decompress } from "../log/compression.ts";
import { query } from "../log/database.ts";
import type { Stream } from "../log/store.ts";
import { streams } from "../log/tables.ts";
import { Pacer } from "../pacer.ts";
import { policyVersions, waivers } from "../policies/tables.ts";
import { decodeAssessment, encodeAssessment } from "./assessments.ts";
import { driftChecks, driftPlans } from "./tables.ts";

/** Checks in a row that found the same, or one plan. */
export type Series = typeof driftChecks.$inferSelect & { assessment(): Assessment | undefined };

const PLACE = "drift plan";
const samePlan = and(eq(driftPlans.stream, driftChecks.stream), eq(driftPlans.version, driftChecks.version));

const p = sql.placeholder;
const inStream = eq(driftChecks.stream, p("stream"));

const waitingPlans = query((db) => {
  const isOutdated = or(isNull(driftPlans.version), ne(driftPlans.fleet, p("mark")));
  const isWaiting = and(eq(driftChecks.source, "plan"), sql`${driftChecks.refreshed}`, isOutdated);
  return db
    .select({ row: driftChecks })
    .from(driftChecks)
    .leftJoin(driftPlans, samePlan)
    .where(and(inStream, isWaiting));
});
const allSeries = query((db) =>
  db
    .select({ row: driftChecks, plan: driftPlans })
    .from(driftChecks)
    .leftJoin(driftPlans, samePlan)
    .where(inStream)
    .orderBy(driftChecks.time, driftChecks.version),
);
const fleetCounts = query((db) =>
  db
    .select({
      stacks: max(streams.id),
      policies: sql`(select count(*) || ' ' || total(active) from ${policyVersions})`,
      waivers: sql`(select count(*) || ' ' || count(revoked) from ${waivers})`,
    })
    .from(streams),
);

/** Changes when a policy is published, withdrawn or waived, and when a stack comes. */
export function fleetMark({ db }: History): string {
  return Object.values(fleetCounts(db).get()!).join(" ");
}

function restsOnFleet({ differing }: Assessment): boolean {
  return differing.some(
    (each) => hasRealDrift(each) || each.differences.some(({ by }) => by?.some(({ stack }) => stack !== undefined)),
  );
}

/** Assesses the recorded plans that nobody has asked about yet, or not since the fleet changed. */
export async function assessPlans(core: Core, stack: string): Promise<void> {
  const { db, history } = core;
  const stream = history.stack(stack);
  const mark = fleetMark(history);
  const waiting = waitingPlans(db).all({ stream: stream.id, mark });
  if (waiting.length === 0) return;
  const [{ assess, stateBehind }, { readObservation }] = await Promise.all([
    import("./assess.ts"),
    import("./files.ts"),
  ]);
  const pacer = new Pacer();
  for (const { row } of waiting) {
    const { observation } = readObservation(history.documents.read(stream, row));
    const found = positionBeforePlan(history, stream, row.version);
    const state =
      found === undefined ? await stateBehind(core, stack, observation) : history.timeline(stream).readableState(found);
    const assessment = await assess({ core, stack, observation, state, time: row.time });
    const cached = {
      state: state?.version ?? (found === 0 ? 0 : null),
      fleet: restsOnFleet(assessment) ? mark : null,
      sealed: stream.key.sealRepeatably(PLACE, compress(encodeAssessment(assessment))),
    };
    db.insert(driftPlans)
      .values({ stream: stream.id, version: row.version, ...cached })
      .onConflictDoUpdate({ target: [driftPlans.stream, driftPlans.version], set: cached })
      .run();
    await pacer.pause();
  }
}

/** A deployment's own plan was made against the state that the deployment found: 0 if that is not recorded. */
function positionBeforePlan(history: History, stream: Stream, version: number): number | undefined {
  const timeline = history.timeline(stream);
  const { kind, deployment } = timeline.attachment(version)!;
  const own = kind === "plan" && deployment !== null ? timeline.deployment(deployment) : undefined;
  return own && timeline.positionBefore(own.number);
}

/** Oldest first. A plan that `assessPlans` has not seen has no assessment. */
export function seriesOf({ db, documents }: History, stream: Stream): Series[] {
  return allSeries(db)
    .all({ stream: stream.id })
    .map(({ row, plan }) => ({
      ...row,
      state: plan?.state ?? row.state,
      assessment() {
        if (row.source !== "plan") return decodeAssessment(row.digest, () => documents.read(stream, row));
        // The nonce at its start is a keyed digest of what is sealed.
        const digest = plan?.sealed.toString("hex", 0, 12);
        return plan ? decodeAssessment(digest!, () => decompress(stream.key.unseal(PLACE, plan.sealed))) : undefined;
      },
    }));
}

/** The first and the last look of a series: those between them change nothing. */
export function looksOf(series: Series): Look[] {
  const { version, time, recordedAt, source, count, lastVersion, lastTime, lastRecordedAt } = series;
  const first = {
    version,
    time,
    recordedAt,
    source,
    state: series.state ?? undefined,
    assessment: series.assessment(),
  };
  return count === 1
    ? [first]
    : [first, { ...first, version: lastVersion, time: lastTime, recordedAt: lastRecordedAt }];
}

export function positionOf(timeline: Timeline, { state, time }: Pick<Look, "state" | "time">): number {
  return (state === undefined ? timeline.stateAtTime(time) : timeline.stateAtVersion(state))?.position ?? 0;
}
