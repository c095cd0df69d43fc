import { and, eq, sql } from "drizzle-orm";
import type { LoggedEvent } from "../../../model/events.ts";
import type { StepEvent } from "../../../model/transcript.ts";
import type { Projection } from "../../history/projection.ts";
import { type Database, placeholders, query } from "../../log/database.ts";
import type { Stream } from "../../log/store.ts";
import { runSteps, runs } from "./tables.ts";

export type RunRow = typeof runs.$inferSelect;

const p = sql.placeholder;
const ofRun = and(eq(runSteps.stream, p("stream")), eq(runSteps.run, p("id")));
const runById = query((db) =>
  db
    .select()
    .from(runs)
    .where(and(eq(runs.stream, p("stream")), eq(runs.id, p("id")))),
);
const runsOpen = query((db) =>
  db
    .select()
    .from(runs)
    .where(and(eq(runs.stream, p("stream")), eq(runs.status, "open"))),
);
const stepsOfRun = query((db) => db.select().from(runSteps).where(ofRun));
const stepsAtAddress = query((db) =>
  db
    .select()
    .from(runSteps)
    .where(and(ofRun, eq(runSteps.address, p("address")))),
);
const insertStep = query((db) => db.insert(runSteps).values(placeholders(runSteps)));
const dropSteps = query((db) => db.delete(runSteps).where(ofRun));

export function findRun(db: Database, stream: Stream, id: string): RunRow | undefined {
  return runById(db).get({ stream: stream.id, id });
}

export function openRuns(db: Database, stream: Stream): RunRow[] {
  return runsOpen(db).all({ stream: stream.id });
}

/** The steps that a run has logged: all, or those of one address. */
export function stepsOf(db: Database, { stream, id }: RunRow, address?: string): StepEvent[] {
  return (address === undefined ? stepsOfRun : stepsAtAddress)(db).all({ stream, id, address });
}

export const runsProjection: Projection = {
  name: "runs",
  version: 1,
  tables: [runs, runSteps],

  fold({ db }, stream, event) {
    const { deployment: id, recordedAt: heard } = event;
    if (id === undefined) return;
    if (event.type === "deployment.started") {
      if (event.data.source === "run" || event.data.source === "engine")
        db.insert(runs).values({ stream: stream.id, id, status: "open", heard }).run();
      return;
    }
    const run = findRun(db, stream, id);
    if (!run || run.status === "closed") return;
    if (isStep(event)) insertStep(db).run({ ...event, stream: stream.id, run: id });
    const change = changeOf(run, event);
    if (change?.status === "closed") dropSteps(db).run({ stream: stream.id, id });
    if (!change && run.heard === heard) return;
    db.update(runs)
      .set({ ...change, heard })
      .where(and(eq(runs.stream, stream.id), eq(runs.id, id)))
      .run();
  },
};

function isStep(event: LoggedEvent): boolean {
  return /^resource\.(?:registered|diffed|refreshed|applied)$/.test(event.type);
}

function changeOf(run: RunRow, event: LoggedEvent): Partial<RunRow> | undefined {
  switch (event.type) {
    case "deployment.approved":
    case "deployment.declined":
      return { decided: true };
    case "run.applying":
      return { applying: event.version, ...event.data };
    case "run.began":
      return { began: event.version };
    case "run.joined":
      return { joined: true };
    case "run.abandoned":
      return { status: "abandoning" };
    case "deployment.finished":
      return { status: run.status === "abandoning" ? "abandoned" : "closed" };
    default:
      return undefined;
  }
}
