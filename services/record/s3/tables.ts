import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** The object versions that a stack has been given, so that none is downloaded again. */
export const receipts = sqliteTable("receipts", { stream: integer().notNull(), receipt: text().notNull() }, (table) => [
  primaryKey({ columns: [table.stream, table.receipt] }),
]);
