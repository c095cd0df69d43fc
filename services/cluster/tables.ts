// How far this node has read the topic. These are no projections: they describe the reading, not the log.
import { blob, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const offsets = sqliteTable("offsets", {
  partition: integer().primaryKey(),
  next: integer().notNull(),
  /** Of the message before `next`. A topic that was made again has another one there. */
  digest: text().notNull(),
});

/** The chunks of commits that are not whole yet. */
export const chunks = sqliteTable(
  "chunks",
  {
    stream: text().notNull(),
    commit: text().notNull(),
    index: integer().notNull(),
    version: integer().notNull(),
    sealed: blob({ mode: "buffer" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.stream, table.commit, table.index] })],
);
