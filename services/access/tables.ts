import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { ROLES } from "../../model/events.ts";

export const tokens = sqliteTable("tokens", {
  stream: integer().notNull(),
  id: text().primaryKey(),
  hash: text().notNull().unique(),
  name: text().notNull(),
  role: text({ enum: ROLES }).notNull(),
  stacks: text({ mode: "json" }).$type<string[]>(),
  created: integer().notNull(),
  revoked: integer(),
});
