import { and, asc, desc, eq, lte, type SQL, sql } from "drizzle-orm";
import { deployments, states } from "../../history/tables.ts";
import type { Timeline } from "../../history/timeline.ts";
import { type Database, query } from "../../log/database.ts";
import type { Stream } from "../../log/store.ts";
import { type LiveRange, liveRange } from "../live.ts";
import type { StateHeader } from "../state-format.ts";
import type { ImportedRun } from "./run.ts";

const p = sql.placeholder;
const ofLineage = (db: Database, ...conditions: SQL[]) =>
  db
    .select({ deployment: states.deployment, position: states.position })
    .from(states)
    .where(and(eq(states.stream, p("stream")), sql`${states.lineage} is ${p("lineage")}`, ...conditions));
const lastUpToSerial = query((db) =>
  ofLineage(db, lte(states.serial, p("serial")))
    .orderBy(desc(states.serial), desc(states.position))
    .limit(1),
);
const firstOfLineage = query((db) =>
  ofLineage(db, sql`${states.serial} is not null`).orderBy(asc(states.serial), asc(states.position)).limit(1),
);
const numbers = (db: Database, condition: SQL) =>
  db
    .select({ number: deployments.number })
    .from(deployments)
    .where(and(eq(deployments.stream, p("stream")), condition));
const lastUpToTime = query((db) =>
  numbers(db, lte(deployments.time, p("time")))
    .orderBy(desc(deployments.time), desc(deployments.number))
    .limit(1),
);

/** Decides where imported runs go in a stack's timeline. */
export class Placement {
  readonly #live: LiveRange;

  constructor(
    private readonly db: Database,
    private readonly stream: Stream,
    private readonly timeline: Timeline,
  ) {
    this.#live = liveRange(db, stream);
  }

  /**
   * The number of the deployment that a run follows, at least `earliest`. A run never goes after a state that was
   * written through statetape, because that one is current.
   */
  after(run: ImportedRun, header: StateHeader | undefined, earliest: number): number {
    const stream = this.stream.id;
    const byTime = lastUpToTime(this.db).get({ stream, time: run.started })?.number ?? 0;
    const neighboursAreExact = [byTime, byTime + 1].every((number) => !this.timeline.numbered(number)?.approximate);
    // A file's date is often just when it was copied, so such a file goes before all that was written live.
    const fallback = run.approximate && this.#live.first !== null ? Math.min(byTime, this.#live.first - 1) : byTime;
    const wanted = !run.approximate && neighboursAreExact ? byTime : (this.#bySerial(header) ?? fallback);
    return Math.min(Math.max(wanted, earliest), (this.#live.last ?? Number.POSITIVE_INFINITY) - 1);
  }

  #bySerial(header: StateHeader | undefined): number | undefined {
    if (header?.serial === undefined) return undefined;
    const where = { stream: this.stream.id, lineage: header.lineage ?? null, serial: header.serial };
    const earlier = lastUpToSerial(this.db).get(where);
    if (earlier) return this.timeline.deployment(earlier.deployment)!.number;
    const first = firstOfLineage(this.db).get(where);
    return first && this.timeline.deployment(first.deployment)!.number - 1;
  }
}
