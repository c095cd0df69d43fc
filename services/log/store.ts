import { and, asc, desc, eq, gt, lte, ne, sql } from "drizzle-orm";
import type { LoggedEvent } from "../../model/events.ts";
import { Problem } from "../../model/problem.ts";
import { type Commit, decodeBatch, hashCommit, NO_PARENT, placeOf } from "./commit.ts";
import { type Database, placeholders, prepared, writing } from "./database.ts";
import { StreamKey } from "./sealing.ts";
import { commits, parts, streams } from "./tables.ts";

/** A stream as it stood when it was looked up. One with no commits yet has the id 0, which no row refers to. */
export interface Stream {
  id: number;
  name: string;
  version: number;
  head: Buffer;
  key: StreamKey;
}

export type CommitRow = typeof commits.$inferSelect;

export type StreamRow = typeof streams.$inferSelect;

export const ERASED: Buffer = Buffer.alloc(0);

const p = sql.placeholder;
const PAGE = 256;

const queries = prepared((db) => {
  const inStream = eq(commits.stream, p("stream"));
  const inCommit = and(eq(parts.stream, p("stream")), eq(parts.commit, p("commit")));
  const sealed = () => db.select({ sealed: parts.sealed }).from(parts);
  const commitsWhere = (bound: ReturnType<typeof gt>) => db.select().from(commits).where(and(inStream, bound));
  return {
    stream: db
      .select()
      .from(streams)
      .where(eq(streams.name, p("name")))
      .prepare(),
    after: commitsWhere(gt(commits.version, p("version")))
      .orderBy(asc(commits.version))
      .limit(PAGE)
      .prepare(),
    holding: commitsWhere(lte(commits.version, p("version")))
      .orderBy(desc(commits.version))
      .limit(1)
      .prepare(),
    part: sealed()
      .where(and(inCommit, eq(parts.part, p("part"))))
      .prepare(),
    parts: sealed().where(inCommit).orderBy(parts.part).prepare(),
  };
});

const inserts = prepared((db) => ({
  head: db
    .update(streams)
    .set({ version: sql`${p("version")}`, head: sql`${p("head")}` })
    .where(eq(streams.id, p("id")))
    .prepare(),
  commit: db.insert(commits).values(placeholders(commits)).prepare(),
  part: db.insert(parts).values(placeholders(parts)).prepare(),
}));

/** This node's copy of the log. All reads go to it, whichever transport decides what is appended. */
export class Store {
  readonly #keys = new Map<string, StreamKey>();

  /** `fold` runs in the transaction that stores each commit. */
  constructor(
    readonly db: Database,
    readonly masterKey: Buffer,
    private readonly fold: (stream: Stream, events: LoggedEvent[]) => void,
  ) {}

  stream(name: string): Stream | undefined {
    const row = this.head(name);
    if (!row) return undefined;
    if (row.wrappedKey.equals(ERASED))
      throw new Problem("conflict", `${name} was erased, and its name cannot be used again`);
    const identity = row.wrappedKey.toString("latin1");
    if (!this.#keys.has(identity)) this.#keys.set(identity, StreamKey.unwrap(name, row.wrappedKey, this.masterKey));
    return { id: row.id, name, version: row.version, head: row.head, key: this.#keys.get(identity)! };
  }

  /** Those that can be read: an erased stream is left out. */
  streamNames(): string[] {
    const rows = this.db
      .select({ name: streams.name })
      .from(streams)
      .where(ne(streams.wrappedKey, ERASED))
      .orderBy(streams.name)
      .all();
    return rows.map((row) => row.name);
  }

  /** Where a stream ends. This needs no key. */
  head(name: string): StreamRow | undefined {
    return queries(this.db).stream.get({ name });
  }

  heads(): StreamRow[] {
    return this.db.select().from(streams).orderBy(streams.name).all();
  }

  destroyKey({ id }: Stream): void {
    this.db.update(streams).set({ wrappedKey: ERASED }).where(eq(streams.id, id)).run();
    this.#keys.clear();
  }

  /** Stores and folds a commit, durably, if its parent is its stream's head. Says whether it was. */
  accept(commit: Commit): boolean {
    return writing(this.db, () => {
      const { stream: name, version, count } = commit;
      const current = this.head(name);
      if (!commit.parent.equals(current?.head ?? NO_PARENT)) return false;

      const head = { version: version + count - 1, head: hashCommit(commit) };
      const statements = inserts(this.db);
      if (current) statements.head.run({ id: current.id, ...head });
      else
        this.db
          .insert(streams)
          .values({ name, wrappedKey: commit.wrappedKey!, ...head })
          .run();

      const { id, wrappedKey } = current ?? this.head(name)!;
      statements.commit.run({ stream: id, version, count, id: commit.id, hash: head.head });
      for (const [part, sealed] of commit.parts.entries()) {
        statements.part.run({ stream: id, commit: version, part, sealed });
      }
      // An erased stream's commits still arrive when a log is moved.
      if (wrappedKey.equals(ERASED)) return true;
      const stream = this.stream(name)!;
      this.fold(stream, decodeBatch(stream.key.unseal(placeOf(version, 0), commit.parts[0]!), version));
      return true;
    });
  }

  /** Whether this very commit is in the log, rather than another at its version. */
  has({ stream, version, id }: Commit): boolean {
    const head = this.head(stream);
    return head !== undefined && queries(this.db).holding.get({ stream: head.id, version })?.id.equals(id) === true;
  }

  /** A stream's commits as they were appended, each with its stored hash. This needs no key. */
  *sealedCommits({ id, name, version, wrappedKey }: StreamRow): Generator<Commit & { hash: Buffer }> {
    let parent = NO_PARENT;
    for (const row of this.commits({ id })) {
      // Commits that arrive meanwhile lie past the head that was read.
      if (row.version > version) return;
      yield {
        ...row,
        stream: name,
        parent,
        parts: this.sealedParts(row),
        wrappedKey: row.version === 1 ? wrappedKey : undefined,
      };
      parent = row.hash;
    }
  }

  /** The commits from the one that holds the event `from`, oldest first. Other queries may run between them. */
  *commits(stream: Pick<Stream, "id">, from = 1): Generator<CommitRow> {
    const { holding, after } = queries(this.db);
    let version = (holding.get({ stream: stream.id, version: from })?.version ?? 1) - 1;
    for (let page = after.all({ stream: stream.id, version }); page.length > 0; ) {
      yield* page;
      version = page.at(-1)!.version;
      page = after.all({ stream: stream.id, version });
    }
  }

  /** The events from version `from` on, as far as the stream went when it was looked up. */
  *events(stream: Stream, from = 1): Generator<LoggedEvent> {
    for (const { version } of this.commits(stream, from)) {
      if (version > stream.version) return;
      for (const event of decodeBatch(this.part(stream, version, 0), version)) if (event.version >= from) yield event;
    }
  }

  event(stream: Stream, version: number): LoggedEvent | undefined {
    const { value } = this.events(stream, version).next();
    return value?.version === version ? value : undefined;
  }

  part(stream: Stream, commit: number, part: number): Buffer {
    const row = queries(this.db).part.get({ stream: stream.id, commit, part });
    if (!row) throw new Problem("damaged", `${stream.name} ${placeOf(commit, part)} is missing`);
    return stream.key.unseal(placeOf(commit, part), row.sealed);
  }

  sealedParts({ stream, version }: CommitRow): Buffer[] {
    const rows = queries(this.db).parts.all({ stream, commit: version });
    return rows.map((row) => row.sealed);
  }
}
