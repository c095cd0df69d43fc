import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Step } from "../../../model/events.ts";
import type { StepEvent } from "../../../model/transcript.ts";

/** The deployments that are reported as they happen. */
export const runs = sqliteTable(
  "runs",
  {
    stream: integer().notNull(),
    id: text().notNull(),
    /** Only its own client closes a run. It is `abandoning` between `run.abandoned` and the finish that follows. */
    status: text({ enum: ["open", "abandoning", "abandoned", "closed"] }).notNull(),
    /** When its last event was recorded. */
    heard: integer().notNull(),
    decided: integer({ mode: "boolean" }).notNull().default(false),
    /** The versions of its `run.applying` and `run.began`. */
    applying: integer(),
    began: integer(),
    host: text(),
    locks: integer({ mode: "boolean" }),
    /** Whether it has a state that came through the backend. */
    joined: integer({ mode: "boolean" }).notNull().default(false),
  },
  (table) => [
    primaryKey({ columns: [table.stream, table.id] }),
    index("runs_by_status").on(table.stream, table.status),
  ],
);

/** The steps of runs that are not closed, so that each is logged once however often it is sent. */
export const runSteps = sqliteTable(
  "run_steps",
  {
    stream: integer().notNull(),
    run: text().notNull(),
    address: text().notNull(),
    version: integer().notNull(),
    type: text().$type<StepEvent["type"]>().notNull(),
    data: text({ mode: "json" }).$type<Step>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.stream, table.run, table.address, table.version] })],
);
