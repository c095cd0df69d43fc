import { and, desc, eq, type SQL, sql } from "drizzle-orm";
import type { LoggedEvent } from "../../model/events.ts";
import type { Projection } from "../history/projection.ts";
import { type Database, placeholders, query } from "../log/database.ts";
import { driftChecks, driftEvents, driftOutbox, driftPlans, driftWrites } from "./tables.ts";

/** Whoever queues a message tries to send it at once. Others leave it alone for this long. */
const FIRST_ATTEMPT_MS = 20_000;

const p = sql.placeholder;
const lastRow = query((db) =>
  db
    .select()
    .from(driftChecks)
    .where(eq(driftChecks.stream, p("stream")))
    .orderBy(desc(driftChecks.version))
    .limit(1),
);
const insertWrite = query((db) => db.insert(driftWrites).values(placeholders(driftWrites)).onConflictDoNothing());

export const driftProjection: Projection = {
  name: "drift",
  version: 2,
  tables: [driftChecks, driftEvents, driftWrites, driftOutbox],
  caches: [driftPlans],

  fold({ db }, { id: stream }, event) {
    const { version } = event;
    switch (event.type) {
      case "plan.recorded":
        return addRow(db, stream, event, { source: "plan", refreshed: event.data.refreshOnly });
      case "resource.refreshed":
        return event.data.evidence === "plan" ? markRefreshed(db, stream) : undefined;
      case "resource.diffed":
      case "resource.applied":
        return noteWrite(db, stream, event);
      case "deployment.started":
        if (event.data.before) db.delete(driftPlans).where(eq(driftPlans.stream, stream)).run();
        return;
      case "drift.checked":
        return noteCheck(db, stream, event);
      case "drift.ignored":
      case "drift.unignored":
      case "drift.accepted":
        return addDecision(db, stream, version);
      case "drift.started":
        return keepLast(db, stream, "started", version);
      case "drift.announced":
        return queue(db, stream, event);
      case "drift.delivered":
        return noteDelivery(db, stream, event);
    }
  },
};

type Row = typeof driftChecks.$inferInsert;
type Looked = LoggedEvent<"plan.recorded" | "drift.checked">;

type Last = Pick<Row, "lastVersion" | "lastTime" | "lastRecordedAt" | "commit" | "part" | "digest">;

function lastOf({ version, time, recordedAt, raw: { commit, part, digest } }: Looked): Last {
  // A file's clock can be ahead of ours.
  return {
    lastVersion: version,
    lastTime: Math.min(time, recordedAt),
    lastRecordedAt: recordedAt,
    commit,
    part,
    digest,
  };
}

function addRow(
  db: Database,
  stream: number,
  event: Looked,
  facts: Pick<Row, "source" | "refreshed" | "state" | "signature">,
): void {
  const { version, actor, recordedAt } = event;
  const last = lastOf(event);
  db.insert(driftChecks)
    .values({ stream, version, actor, count: 1, time: last.lastTime, recordedAt, ...last, ...facts })
    .run();
}

function update(db: Database, { stream, version }: Row, change: Partial<Row>): void {
  db.update(driftChecks)
    .set(change)
    .where(and(eq(driftChecks.stream, stream), eq(driftChecks.version, version)))
    .run();
}

function markRefreshed(db: Database, stream: number): void {
  const plan = lastRow(db).get({ stream });
  if (plan && !plan.refreshed) update(db, plan, { refreshed: true });
}

function noteCheck(db: Database, stream: number, event: LoggedEvent<"drift.checked">): void {
  const { source, state, scheduled } = event.data;
  const { signature } = event.raw;
  const previous = lastRow(db).get({ stream });
  if (previous?.signature === signature && previous.lastTime <= event.time) {
    update(db, previous, { count: previous.count + 1, ...lastOf(event) });
  } else addRow(db, stream, event, { source, state, signature, refreshed: true });
  if (scheduled) db.update(driftEvents).set({ done: true }).where(ofTopic(stream, "started")).run();
}

/** The same differences can mean something else after a decision, so the next check starts a new series. */
function addDecision(db: Database, stream: number, version: number): void {
  db.insert(driftEvents).values({ stream, topic: "decision", version, done: true }).run();
  const previous = lastRow(db).get({ stream });
  if (previous) update(db, previous, { signature: null });
}

function noteWrite(db: Database, stream: number, event: LoggedEvent<"resource.diffed" | "resource.applied">): void {
  const { type, address, deployment, data } = event;
  const ran = type === "resource.applied";
  const counts = ran ? data.evidence === "stream" && data.outcome === "succeeded" : data.evidence !== "state";
  if (counts && deployment && ["create", "update", "replace"].includes(data.action ?? "")) {
    insertWrite(db).run({ stream, address, deployment, ran });
  }
}

export function ofTopic(stream: number, topic: string): SQL | undefined {
  return and(eq(driftEvents.stream, stream), eq(driftEvents.topic, topic));
}

function keepLast(db: Database, stream: number, topic: string, version: number): void {
  db.delete(driftEvents).where(ofTopic(stream, topic)).run();
  db.insert(driftEvents).values({ stream, topic, version, done: false }).run();
}

function queue(db: Database, stream: number, { version, recordedAt, data }: LoggedEvent<"drift.announced">): void {
  keepLast(db, stream, data.digest ? `digest ${data.channels[0]}` : "announced", version);
  for (const channel of data.channels) {
    db.insert(driftOutbox)
      .values({ stream, channel, message: version, attempts: 0, due: recordedAt + FIRST_ATTEMPT_MS })
      .run();
  }
}

function noteDelivery(db: Database, stream: number, { data }: LoggedEvent<"drift.delivered">): void {
  const { stream: owner, channel, message, attempts } = driftOutbox;
  const entry = and(eq(owner, stream), eq(channel, data.channel), eq(message, data.message));
  if (data.retry === undefined) db.delete(driftOutbox).where(entry).run();
  else
    db.update(driftOutbox)
      .set({ attempts: sql`${attempts} + 1`, due: data.retry })
      .where(entry)
      .run();
}
