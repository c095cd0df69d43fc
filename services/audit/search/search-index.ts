import { and, eq, isNull, lt, max, sql } from "drizzle-orm";
import { stringifyJson } from "../../../model/json.ts";
import type { Path } from "../../../model/path.ts";
import type { Value } from "../../../model/value.ts";
import { slots } from "../../history/tables.ts";
import { type Database, direct, placeholders, query } from "../../log/database.ts";
import type { Stream } from "../../log/store.ts";
import { lifetimes, opaqueStates, searchPaths } from "../tables.ts";

/** A value at a path, as the index numbers them. */
export interface Term {
  value: number;
  path: number;
}

/** Every resource has this term for as long as it exists. */
export const EXISTS: Term = { value: 0, path: 0 };

export type Lifetime = [slot: number, start: number, end: number | null];

const PLACE = "search path";
const SHORT = 16;
const p = sql.placeholder;
const inPaths = eq(searchPaths.stream, p("stream"));
const withValue = and(eq(lifetimes.stream, p("stream")), eq(lifetimes.value, p("value")));
const withTerm = and(withValue, eq(lifetimes.path, p("path")));

const openLifetime = direct((db) =>
  db
    .insert(lifetimes)
    .values({ ...placeholders(lifetimes), end: null })
    .onConflictDoNothing(),
);
const closeLifetime = direct((db) =>
  db
    .update(lifetimes)
    .set({ end: sql`${p("end")}` })
    .where(and(withTerm, eq(lifetimes.slot, p("slot")), lt(lifetimes.start, p("end")), isNull(lifetimes.end))),
);
const lifetimesOf = query((db) =>
  db
    .select({ slot: lifetimes.slot, start: lifetimes.start, end: lifetimes.end })
    .from(lifetimes)
    .crossJoin(slots)
    .where(
      and(
        withTerm,
        eq(slots.stream, lifetimes.stream),
        eq(slots.id, lifetimes.slot),
        sql`${slots.type} glob ${p("type")}`,
      ),
    ),
);
const pathsWith = query((db) => db.selectDistinct({ id: lifetimes.path }).from(lifetimes).where(withValue));
const pathById = query((db) =>
  db
    .select({ sealed: searchPaths.sealed })
    .from(searchPaths)
    .where(and(inPaths, eq(searchPaths.id, p("id")))),
);
const pathByDigest = direct((db) =>
  db
    .select({ id: searchPaths.id })
    .from(searchPaths)
    .where(and(inPaths, eq(searchPaths.digest, p("digest")))),
);
const lastPath = query((db) =>
  db
    .select({ id: max(searchPaths.id) })
    .from(searchPaths)
    .where(inPaths),
);
const insertPath = query((db) => db.insert(searchPaths).values(placeholders(searchPaths)));
const insertOpaque = query((db) => db.insert(opaqueStates).values(placeholders(opaqueStates)));
const opaqueOf = query((db) =>
  db
    .select()
    .from(opaqueStates)
    .where(eq(opaqueStates.stream, p("stream")))
    .orderBy(opaqueStates.position),
);

/** One stack's part of the index. It remembers what it has looked up, so drop it when a transaction fails. */
export class SearchIndex {
  readonly #pathIds = new Map<string, number>();
  readonly #shortDigests = new Map<string, number>();

  constructor(
    private readonly db: Database,
    private readonly stream: Stream,
  ) {}

  /** Takes both as JSON, and numbers the path if it is new. */
  term(path: string, value: string): Term {
    if (!this.#pathIds.has(path)) this.#pathIds.set(path, this.#pathId(path));
    return { value: this.#valueDigest(value), path: this.#pathIds.get(path)! };
  }

  open({ value, path }: Term, slot: number, start: number): void {
    openLifetime(this.db).run({ stream: this.stream.id, value, path, slot, start });
  }

  close({ value, path }: Term, slot: number, end: number): void {
    closeLifetime(this.db).run({ stream: this.stream.id, value, path, slot, end });
  }

  markOpaque(position: number): void {
    insertOpaque(this.db).run({ stream: this.stream.id, position });
  }

  opaquePositions(): number[] {
    return opaqueOf(this.db)
      .all({ stream: this.stream.id })
      .map((row) => row.position);
  }

  /** One term for each path at which the stack has ever had a value. */
  termsWith(value: Value): Term[] {
    const digest = this.#valueDigest(stringifyJson(value));
    const rows = pathsWith(this.db).values({ stream: this.stream.id, value: digest }) as [number][];
    return rows.map(([path]) => ({ value: digest, path }));
  }

  path(term: Term): Path {
    const { sealed } = pathById(this.db).get({ stream: this.stream.id, id: term.path })!;
    return JSON.parse(this.stream.key.unseal(PLACE, sealed).toString());
  }

  /** In `type`, `*` stands for any text. */
  lifetimes(term: Term, type = "*"): Lifetime[] {
    const glob = type.replace(/[[?]/g, "[$&]");
    return lifetimesOf(this.db).values({ stream: this.stream.id, ...term, type: glob }) as Lifetime[];
  }

  /** Most of a first state's values are repeats: null, a region, a tag. */
  #valueDigest(json: string): number {
    if (json.length > SHORT) return this.#digest(`search value ${json}`);
    if (!this.#shortDigests.has(json)) this.#shortDigests.set(json, this.#digest(`search value ${json}`));
    return this.#shortDigests.get(json)!;
  }

  /** 48 bits, which SQLite stores in 6 bytes. A search among a million values meets a collision once in 10^8. */
  #digest(text: string): number {
    return Number.parseInt(this.stream.key.digest(text).slice(0, 12), 16) - 2 ** 47;
  }

  #pathId(text: string): number {
    const row = { stream: this.stream.id, digest: this.#digest(`search path ${text}`) };
    const known = pathByDigest(this.db).get(row);
    if (known) return known.id;
    const id = (lastPath(this.db).get(row)?.id ?? 0) + 1;
    insertPath(this.db).run({ ...row, id, sealed: this.stream.key.sealRepeatably(PLACE, Buffer.from(text)) });
    return id;
  }
}
