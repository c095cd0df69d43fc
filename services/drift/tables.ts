import { blob, index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { LOOK_SOURCES } from "../../model/drift/tracker.ts";

/** Checks in a row that found the same share a row, so that a quiet stack's history stays short. */
export const driftChecks = sqliteTable(
  "drift_checks",
  {
    stream: integer().notNull(),
    version: integer().notNull(),
    source: text({ enum: LOOK_SOURCES }).notNull(),
    signature: text(),
    actor: text().notNull(),
    count: integer().notNull(),
    time: integer().notNull(),
    recordedAt: integer().notNull(),
    lastVersion: integer().notNull(),
    lastTime: integer().notNull(),
    lastRecordedAt: integer().notNull(),
    /** The version of the state that they were compared with. */
    state: integer(),
    /** False for a plan that shows no sign of a refresh. */
    refreshed: integer({ mode: "boolean" }).notNull(),
    /** The last one's assessment, or the plan. */
    commit: integer().notNull(),
    part: integer().notNull(),
    digest: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.stream, table.version] })],
);

/** A cache: a recorded plan is assessed when drift is first asked for, and again if what that rested on changes. */
export const driftPlans = sqliteTable(
  "drift_plans",
  {
    stream: integer().notNull(),
    version: integer().notNull(),
    state: integer(),
    /** The `fleetMark` that it was assessed under, if policies or other stacks had a say. */
    fleet: text(),
    sealed: blob({ mode: "buffer" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.stream, table.version] })],
);

/** The events that ignore and accept, and the last that announced or began a scheduled check. */
export const driftEvents = sqliteTable(
  "drift_events",
  {
    stream: integer().notNull(),
    /** `decision`, `started`, `announced`, or `digest` and a channel's name. */
    topic: text().notNull(),
    version: integer().notNull(),
    /** For `started`: the check has ended. */
    done: integer({ mode: "boolean" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.stream, table.topic, table.version] })],
);

/** What plans and streams say was written. An update that restores a resource leaves no trace in the states. */
export const driftWrites = sqliteTable(
  "drift_writes",
  {
    stream: integer().notNull(),
    address: text().notNull(),
    deployment: text().notNull(),
    /** A stream shows that it ran. Otherwise it was only planned. */
    ran: integer({ mode: "boolean" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.stream, table.address, table.deployment, table.ran] })],
);

/** Messages that are still to be delivered. `message` is the version of the event that queued one. */
export const driftOutbox = sqliteTable(
  "drift_outbox",
  {
    stream: integer().notNull(),
    channel: text().notNull(),
    message: integer().notNull(),
    attempts: integer().notNull(),
    due: integer().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.stream, table.channel, table.message] }),
    index("drift_outbox_by_due").on(table.due),
  ],
);
