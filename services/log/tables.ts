import { blob, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** Each stream's head, and its data key wrapped by the master key. The key lies outside the chain, and is empty once erased. */
export const streams = sqliteTable("streams", {
  id: integer().primaryKey(),
  name: text().notNull().unique(),
  version: integer().notNull(),
  head: blob({ mode: "buffer" }).notNull(),
  wrappedKey: blob({ mode: "buffer" }).notNull(),
});

/** `version` is that of the commit's first event. */
export const commits = sqliteTable(
  "commits",
  {
    stream: integer().notNull(),
    version: integer().notNull(),
    count: integer().notNull(),
    id: blob({ mode: "buffer" }).notNull(),
    hash: blob({ mode: "buffer" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.stream, table.version] })],
);

/** A commit's sealed contents. Part 0 holds its events, and the rest its documents. */
export const parts = sqliteTable(
  "parts",
  {
    stream: integer().notNull(),
    commit: integer().notNull(),
    part: integer().notNull(),
    sealed: blob({ mode: "buffer" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.stream, table.commit, table.part] })],
);

/** Facts about this database, rather than about the log in it. */
export const settings = sqliteTable("settings", {
  name: text().primaryKey(),
  value: text().notNull(),
});
