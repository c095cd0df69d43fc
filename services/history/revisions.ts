import { and, count, desc, eq, gt, isNotNull, lt, lte, type SQL, sql } from "drizzle-orm";
import type { Action, RawResource, ResourceName } from "../../model/resource.ts";
import { type Database, direct, query } from "../log/database.ts";
import type { Document } from "../log/documents.ts";
import type { Stream } from "../log/store.ts";
import { readResource } from "../record/snapshot.ts";
import type { History } from "./history.ts";
import { revisions, slots } from "./tables.ts";
import type { StateRow } from "./timeline.ts";

export type RevisionRow = typeof revisions.$inferSelect;

const p = sql.placeholder;
const where = (db: Database, ...conditions: SQL[]) =>
  db
    .select()
    .from(revisions)
    .where(and(eq(revisions.stream, p("stream")), ...conditions));
const ofIdentity = eq(revisions.identity, p("identity"));

const between = direct((db) =>
  where(db, gt(revisions.position, p("after")), lte(revisions.position, p("upTo"))).orderBy(
    revisions.position,
    revisions.identity,
  ),
);
const unusual = query((db) =>
  where(
    db,
    gt(revisions.position, p("after")),
    lte(revisions.position, p("upTo")),
    sql`${revisions.action} in ('move', 'forget', 'replace')`,
  ),
);
const counts = query((db) =>
  db
    .select({ action: revisions.action, count: count() })
    .from(revisions)
    .innerJoin(slots, and(eq(slots.stream, revisions.stream), eq(slots.id, revisions.slot)))
    .where(
      and(
        eq(revisions.stream, p("stream")),
        gt(revisions.position, p("after")),
        lte(revisions.position, p("upTo")),
        isNotNull(revisions.paths),
        eq(slots.mode, "managed"),
      ),
    )
    .groupBy(revisions.action),
);
const before = direct((db) =>
  where(db, ofIdentity, lt(revisions.position, p("position")))
    .orderBy(desc(revisions.position))
    .limit(p("limit")),
);
const lastInSlot = direct((db) =>
  where(db, eq(revisions.slot, p("slot")), lte(revisions.position, p("position")))
    .orderBy(desc(revisions.position), desc(revisions.length))
    .limit(1),
);
const slotById = direct((db) =>
  db
    .select()
    .from(slots)
    .where(and(eq(slots.stream, p("stream")), eq(slots.id, p("id")))),
);
export const slotsAt = direct((db) =>
  db
    .select()
    .from(slots)
    .where(and(eq(slots.stream, p("stream")), eq(slots.address, p("address")))),
);

/** The versions of one stack's resources. */
export class Revisions {
  readonly #names = new Map<number, ResourceName>();
  #open: { state: StateRow; document?: Document } | undefined;

  constructor(
    private readonly history: History,
    private readonly stream: Stream,
  ) {}

  /** Those made by the states after one position, up to another, oldest first. */
  between(after: number, upTo: number): RevisionRow[] {
    return between(this.history.db).all({ stream: this.stream.id, after, upTo });
  }

  /** Of those, the moves, forgets and replacements: what comparing two states cannot always show. */
  unusualBetween(after: number, upTo: number): RevisionRow[] {
    return unusual(this.history.db).all({ stream: this.stream.id, after, upTo });
  }

  /** How many of those changed a managed resource, by action. */
  countBetween(after: number, upTo: number): Partial<Record<Action, number>> {
    const rows = counts(this.history.db).all({ stream: this.stream.id, after, upTo });
    return Object.fromEntries(rows.map((row) => [row.action, row.count]));
  }

  /** One resource's revisions before a position, newest first. */
  before(identity: number, position: number, limit: number): RevisionRow[] {
    return before(this.history.db).all({ stream: this.stream.id, identity, position, limit });
  }

  /** The last revision made at an address, up to a position. The resource may have moved or gone since. */
  lastAt(address: string, position: number, deposed?: string): RevisionRow | undefined {
    const { db } = this.history;
    const stream = this.stream.id;
    const candidates = slotsAt(db)
      .all({ stream, address })
      .filter((slot) => slot.deposed === (deposed ?? null));
    const lasts = candidates.flatMap(({ id }) => lastInSlot(db).get({ stream, slot: id, position }) ?? []);
    return lasts.sort((a, b) => b.position - a.position || b.length - a.length)[0];
  }

  name({ slot }: Pick<RevisionRow, "slot">): ResourceName {
    let name = this.#names.get(slot);
    if (!name) {
      const { address, deposed, type, mode, provider } = slotById(this.history.db).get({
        stream: this.stream.id,
        id: slot,
      })!;
      name = { address, deposed: deposed ?? undefined, type, mode, provider };
      this.#names.set(slot, name);
    }
    return name;
  }

  /** The resource as a revision left it; undefined if it is gone. Reading in the order of positions is quickest. */
  resource(revision: RevisionRow): RawResource | undefined {
    const { position, offset, length } = revision;
    if (length === 0) return undefined;
    const { history, stream } = this;
    if (this.#open?.state.position !== position) this.#open = { state: history.timeline(stream).state(position)! };
    const [open, name] = [this.#open, this.name(revision)];
    const kept = history.snapshots.keptResource(open.state, name);
    if (kept) return kept;
    open.document ??= history.documents.open(stream, open.state);
    return readResource(open.state.format, open.document.read(offset, length), name);
  }
}
