import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { getTableColumns, Param, Placeholder, sql, type Table } from "drizzle-orm";
import { type BetterSQLite3Database, drizzle } from "drizzle-orm/better-sqlite3";
import { migrate } from "drizzle-orm/better-sqlite3/migrator";
import { Problem } from "../../model/problem.ts";
import { packagePath } from "../package-root.ts";
import { fixStatistics, planOnce } from "./planner.ts";

/** The version of everything that is stored: the log's tables, commits, events and documents. */
export const FORMAT = 1;
export const DATABASE_FILE = "statetape.db";
const BUSY_TIMEOUT_MS = 60_000;

export type Database = BetterSQLite3Database & { $client: Sqlite.Database };

export function makeDataFolder(folder: string): void {
  // The folder holds the key by default, so it must never be committed by accident.
  if (mkdirSync(folder, { recursive: true, mode: 0o700 })) writeFileSync(join(folder, ".gitignore"), "*\n");
}

export function openDatabase(folder: string): Database {
  makeDataFolder(folder);
  const file = join(folder, DATABASE_FILE);
  createPrivately(file);
  const client = new Sqlite(file, { timeout: BUSY_TIMEOUT_MS });
  try {
    const format = client.pragma("user_version", { simple: true }) as number;
    if (format > FORMAT) {
      throw new Problem("invalid", `${folder} has format ${format}, and this statetape reads up to ${FORMAT}: upgrade`);
    }
    planOnce(client);
    const db = drizzle({ client, casing: "snake_case" });
    whileRacing(() => {
      client.pragma("journal_mode = WAL");
      client.pragma("synchronous = FULL");
      client.pragma("journal_size_limit = 4194304");
      migrate(db, { migrationsFolder: packagePath("migrations") });
      fixStatistics(client);
    });
    if (format < FORMAT) client.pragma(`user_version = ${FORMAT}`);
    return db;
  } catch (error) {
    client.close();
    throw error instanceof Sqlite.SqliteError ? new Problem("damaged", `${file}: ${error.message}`) : error;
  }
}

/** Runs `work` in a transaction that other processes wait for. `work` must not be asynchronous. */
export function writing<T>(db: Database, work: () => T): T {
  return transactions(db).immediate(work) as T;
}

/** Like `writing`, for rows that are derived again if a power cut loses them: it does not wait for the disk. */
export function deriving(db: Database, work: () => void): void {
  db.$client.exec("pragma synchronous = NORMAL");
  try {
    writing(db, work);
  } finally {
    db.$client.exec("pragma synchronous = FULL");
  }
}

/** Runs `work` on one consistent view of the database. */
export function reading<T>(db: Database, work: () => T): T {
  return transactions(db).deferred(work) as T;
}

/** Rewrites the file and empties its journal, so that no earlier copy of a row is left in either. */
export function scrub(db: Database): void {
  db.$client.exec("VACUUM");
  const [{ busy }] = db.$client.pragma("wal_checkpoint(TRUNCATE)") as [{ busy: number }];
  if (busy) throw new Problem("unavailable", "a long read keeps old pages in the journal; run the command again");
}

/** Prepares statements once for each connection: drizzle's builder costs far more than running a query. */
export function prepared<T>(prepare: (db: Database) => T): (db: Database) => T {
  const cache = new WeakMap<Database, T>();
  return (db) => cache.get(db) ?? cache.set(db, prepare(db)).get(db)!;
}

/** One statement, prepared on its first use. */
export function query<T>(build: (db: Database) => { prepare(): T }): (db: Database) => T {
  return prepared((db) => build(db).prepare());
}

export interface Direct<Row> {
  run(values: Record<string, unknown>): void;
  get(values: Record<string, unknown>): Row | undefined;
  all(values: Record<string, unknown>): Row[];
}

/**
 * Like `query`, for statements that run for each changed resource, where drizzle's mapping costs more than SQLite.
 * Nothing is mapped, so each column must be a plain number or text with a one-word name.
 */
export function direct<Result>(
  build: (db: Database) => PromiseLike<Result> & { toSQL(): { sql: string; params: unknown[] } },
): (db: Database) => Direct<Result extends (infer Row)[] ? Row : never> {
  return prepared((db) => {
    const { sql: source, params } = build(db).toSQL();
    const statement = db.$client.prepare<unknown[], never>(source);
    const slots = params.map((param) => (param instanceof Param ? param.value : param));
    const bind = (values: Record<string, unknown>): unknown[] =>
      slots.map((slot) => (slot instanceof Placeholder ? values[slot.name] : slot));
    return {
      run: (values) => void statement.run(bind(values)),
      get: (values) => statement.get(bind(values)),
      all: (values) => statement.all(bind(values)),
    };
  });
}

/** Values for a prepared insert that takes a whole row. */
export function placeholders<T extends Table>(table: T): Record<keyof T["$inferSelect"], Placeholder> {
  const names = Object.keys(getTableColumns(table));
  return Object.fromEntries(names.map((name) => [name, sql.placeholder(name)])) as never;
}

const transactions = prepared((db) => db.$client.transaction((work: () => unknown) => work()));

/** Closing any descriptor of an open database drops the process's locks on it, so only a new file is touched. */
function createPrivately(file: string): void {
  try {
    closeSync(openSync(file, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

/** Two processes can set up a new folder at once. The loser fails, and finds the work done when it tries again. */
function whileRacing(setUp: () => void): void {
  for (let attempt = 1; ; attempt++) {
    try {
      setUp();
      return;
    } catch (error) {
      if (attempt === 8) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 15 * attempt);
    }
  }
}
