import { and, eq, lte, notExists, sql } from "drizzle-orm";
import type { History } from "../history/history.ts";
import { states } from "../history/tables.ts";
import { query } from "../log/database.ts";
import { streams } from "../log/tables.ts";

/** A stack that a query could not look into. */
export interface NotSearched {
  stack: string;
  reason: string;
}

const withoutState = query((db) => {
  const byThen = and(eq(states.stream, streams.id), lte(states.time, sql.placeholder("time")));
  return db
    .select({ name: streams.name })
    .from(streams)
    .where(notExists(db.select({ time: states.time }).from(states).where(byThen)));
});

export function encrypted(stack: string, count: number): NotSearched {
  return { stack, reason: count === 1 ? "a state in question is encrypted" : `${count} of its states are encrypted` };
}

/** A stack is often older than its record, so having no state by some time is not the same as having been empty. */
export function unrecordedAt({ db }: History, stacks: string[], time: number | undefined): NotSearched[] {
  if (time === undefined) return [];
  const names = new Set(withoutState(db).values({ time }).flat());
  return stacks.filter((stack) => names.has(stack)).map((stack) => ({ stack, reason: "no state is recorded by then" }));
}
