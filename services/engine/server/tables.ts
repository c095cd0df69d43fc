import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** The steps that were intended, and have no result. */
export const doubts = sqliteTable(
  "engine_doubts",
  {
    stream: integer().notNull(),
    address: text().notNull(),
    /** Empty for a current object. */
    deposed: text().notNull(),
    action: text().notNull(),
    deployment: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.stream, table.address, table.deposed] })],
);

/** When each stack's last reconciliation was due. */
export const reconciliations = sqliteTable("engine_reconciliations", {
  stream: integer().primaryKey(),
  tick: integer().notNull(),
});
