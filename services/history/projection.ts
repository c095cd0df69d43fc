import type { SQLiteColumn, SQLiteTable } from "drizzle-orm/sqlite-core";
import type { LoggedEvent } from "../../model/events.ts";
import type { Stream } from "../log/store.ts";
import type { Sliced } from "../pacer.ts";
import type { History } from "./history.ts";
import type { StateRow } from "./timeline.ts";

export type StreamTable = SQLiteTable & { stream: SQLiteColumn };

interface Derived {
  name: string;
  /** Raise it when the fold changes: every projection is then rebuilt at the next start. */
  version: number;
  tables: StreamTable[];
  /** Filled by queries, not by the fold. A rebuild empties them. */
  caches?: StreamTable[];
}

/** A pure fold of one stream's events. It runs in the transaction that stores each commit, so it must be quick. */
export interface Projection extends Derived {
  fold(history: History, stream: Stream, event: LoggedEvent): void;
}

/**
 * A pure fold of one stack's states, in the timeline's order. It runs after the write is acknowledged, and before any
 * query that needs it. When earlier history is attached, its rows are deleted and it starts again.
 *
 * A large state is folded over several transactions. After a crash, or in another process, its fold then begins again
 * with some of its own rows already there, and must leave the same rows.
 */
export interface Follower extends Derived {
  fold(history: History, stream: Stream, state: StateRow): Sliced<void>;
}
