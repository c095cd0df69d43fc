import { and, desc, eq, gte, sql } from "drizzle-orm";
import type { Period } from "../../model/time.ts";
import type { History } from "../history/history.ts";
import { deployments, states } from "../history/tables.ts";
import { type Database, query } from "../log/database.ts";

/** A state or a deployment among those of many stacks. `order` is its position or number in its own. */
export type Moment = [time: number, stack: string, order: number];

const END = Number.MAX_SAFE_INTEGER;
const BATCH = 32;
const p = sql.placeholder;

function momentsIn(
  table: typeof states | typeof deployments,
  order: typeof states.position | typeof deployments.number,
): (db: Database) => { values(placeholders: Record<string, unknown>): unknown[][] } {
  const notAfter = sql`(${table.time}, ${order}) <= (${p("time")}, ${p("order")})`;
  return query((db) =>
    db
      .select({ time: table.time, order })
      .from(table)
      .where(and(eq(table.stream, p("stream")), gte(table.time, p("since")), notAfter))
      .orderBy(desc(table.time), desc(order))
      .limit(BATCH),
  );
}

const SOURCES = { states: momentsIn(states, states.position), deployments: momentsIn(deployments, deployments.number) };

/** Merges the timelines of `stacks`, which are sorted. It starts at `from`, where that is given. */
export function* newestFirst(
  history: History,
  source: keyof typeof SOURCES,
  stacks: string[],
  { since = -END, until = END, from }: Period & { from?: Moment | undefined },
): Generator<Moment> {
  function* momentsOf(name: string): Generator<Moment, undefined> {
    const stream = history.stack(name).id;
    let [time, order] = from ? [from[0], name < from[1] ? 0 : name === from[1] ? from[2] : END] : [until, END];
    for (;;) {
      const rows = SOURCES[source](history.db).values({ stream, since, time, order }) as [number, number][];
      for ([time, order] of rows) yield [time, name, order];
      if (rows.length < BATCH) return;
      order--;
    }
  }
  const heads = stacks.map(momentsOf).map((rest) => ({ rest, next: rest.next().value }));
  for (;;) {
    let newest = heads[0];
    for (const head of heads) if ((head.next?.[0] ?? -Infinity) > (newest!.next?.[0] ?? -Infinity)) newest = head;
    if (!newest?.next) return;
    yield newest.next;
    newest.next = newest.rest.next().value;
  }
}
