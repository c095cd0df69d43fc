import { hash } from "node:crypto";
import { and, count, eq, lte, sql } from "drizzle-orm";
import { Problem } from "../../model/problem.ts";
import { deriving, placeholders, query } from "../log/database.ts";
import type { Store } from "../log/store.ts";
import { type Chunk, toChunk, toCommit } from "./messages.ts";
import { chunks, offsets } from "./tables.ts";

export interface Message {
  offset: number;
  value: Buffer;
}

const p = sql.placeholder;
const ofStream = eq(chunks.stream, p("stream"));
const ofCommit = and(ofStream, eq(chunks.commit, p("commit")));
const offsetOf = query((db) =>
  db
    .select()
    .from(offsets)
    .where(eq(offsets.partition, p("partition"))),
);
const allOffsets = query((db) => db.select().from(offsets));
const saveOffset = query((db) =>
  db
    .insert(offsets)
    .values(placeholders(offsets))
    .onConflictDoUpdate({ target: offsets.partition, set: { next: sql`excluded.next`, digest: sql`excluded.digest` } }),
);
const saveChunk = query((db) => db.insert(chunks).values(placeholders(chunks)).onConflictDoNothing());
const countChunks = query((db) => db.select({ count: count() }).from(chunks).where(ofCommit));
const readChunks = query((db) =>
  db.select({ sealed: chunks.sealed }).from(chunks).where(ofCommit).orderBy(chunks.index),
);
const dropOvertaken = query((db) => db.delete(chunks).where(and(ofStream, lte(chunks.version, p("version")))));

/**
 * Folds the topic into this node's store. Kafka has no conditional append, so the fold decides: a commit counts only
 * if it is whole and its parent is its stream's head. Every node reads the same order, and so decides the same. That
 * also makes a message that was produced twice count once.
 */
export class Replica {
  readonly #confirmed = new Map<number, number>();

  constructor(
    private readonly store: Store,
    private readonly partitions: number,
  ) {}

  /** Where to start reading: at the last message that was folded, to see that the topic still has it. */
  resumeAt(partition: number): number {
    return Math.max(0, this.folded(partition) - 1);
  }

  /** How many of a partition's messages are in the store. */
  folded(partition: number): number {
    return offsetOf(this.store.db).get({ partition })?.next ?? 0;
  }

  allFolded(): { partition: number; next: number }[] {
    return allOffsets(this.store.db).all();
  }

  /** How many of a partition's messages this process has found to be the topic's. */
  confirmed(partition: number): number {
    return this.#confirmed.get(partition) ?? 0;
  }

  fold(partition: number, messages: Message[]): void {
    const last = messages.at(-1);
    if (!last) return;
    // Kafka has made it durable, and what a power cut takes from this copy is read again.
    deriving(this.store.db, () => {
      // Another process on this data folder may have got there first.
      const saved = offsetOf(this.store.db).get({ partition });
      const first = saved?.next ?? 0;
      let next = first;
      for (const { offset, value } of messages) {
        if (offset === first - 1 && digestOf(value) !== saved?.digest) throw lostHistory(partition, "differs from");
        if (offset < next) continue;
        if (offset > next) throw lostHistory(partition, "starts after the end of");
        this.#take(toChunk(value));
        next++;
      }
      if (next > first) saveOffset(this.store.db).run({ partition, next, digest: digestOf(last.value) });
    });
    this.#confirmed.set(partition, Math.max(this.confirmed(partition), last.offset + 1));
  }

  #take(chunk: Chunk): void {
    const { db } = this.store;
    const { stream, commit, version, index, total, bytes, partitions } = chunk;
    if (partitions !== this.partitions) {
      throw new Problem("damaged", `the topic's partition count has changed from ${partitions} to ${this.partitions}`);
    }
    if (version <= (this.store.head(stream)?.version ?? 0)) return;
    let whole = bytes;
    if (total > 1) {
      saveChunk(db).run({ stream, commit, index, version, sealed: bytes });
      if (countChunks(db).get({ stream, commit })!.count < total) return;
      whole = Buffer.concat(
        readChunks(db)
          .all({ stream, commit })
          .map((row) => row.sealed),
      );
    }
    // What a dead writer left of a commit at this version can never count now.
    if (this.store.accept(toCommit(chunk, whole))) dropOvertaken(db).run({ stream, version });
  }
}

export function lostHistory(partition: number, relation: string): Problem {
  return new Problem("damaged", `partition ${partition} ${relation} this node's copy: Kafka has lost history`);
}

/** A message starts with its commit's random id and its place in that commit. */
function digestOf(message: Buffer): string {
  return hash("sha256", message.subarray(0, message.indexOf("\n")));
}
