import { and, eq, inArray, or, sql } from "drizzle-orm";
import { deployments } from "../history/tables.ts";
import { type Database, query } from "../log/database.ts";
import type { Stream } from "../log/store.ts";
import { runs } from "./run/tables.ts";

export interface LiveRange {
  first: number | null;
  last: number | null;
}

const stream = sql.placeholder("stream");
const range = query((db) => {
  const joined = db
    .select({ id: runs.id })
    .from(runs)
    .where(and(eq(runs.stream, stream), sql`${runs.joined}`));
  const isLive = or(inArray(deployments.source, ["backend", "restore", "engine"]), inArray(deployments.id, joined));
  return db
    .select({ first: sql<number | null>`min(number)`, last: sql<number | null>`max(number)` })
    .from(deployments)
    .where(and(eq(deployments.stream, stream), isLive));
});

/** The numbers of the first and last deployment for which statetape held the state itself, and not just a copy. */
export function liveRange(db: Database, { id }: Stream): LiveRange {
  return range(db).get({ stream: id })!;
}
