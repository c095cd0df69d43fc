import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Published, RecordedReplay } from "./events.ts";

/** The event that holds each bundle. */
export const policyBundles = sqliteTable("policy_bundles", {
  stream: integer().notNull(),
  hash: text().primaryKey(),
  event: integer().notNull(),
});

export const policyVersions = sqliteTable(
  "policy_versions",
  {
    stream: integer().notNull(),
    name: text().notNull(),
    version: integer().notNull(),
    policy: text({ mode: "json" }).$type<Published>().notNull(),
    time: integer().notNull(),
    actor: text().notNull(),
    /** It is the newest version, and has not been withdrawn. */
    active: integer({ mode: "boolean" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.name, table.version] })],
);

export const waivers = sqliteTable("waivers", {
  stream: integer().notNull(),
  id: text().primaryKey(),
  policy: text().notNull(),
  stack: text().notNull(),
  address: text(),
  reason: text().notNull(),
  actor: text().notNull(),
  created: integer().notNull(),
  expires: integer().notNull(),
  revoked: integer(),
});

export const replays = sqliteTable("replays", {
  stream: integer().notNull(),
  id: text().primaryKey(),
  event: integer().notNull(),
  time: integer().notNull(),
  actor: text().notNull(),
  replay: text({ mode: "json" }).$type<RecordedReplay>().notNull(),
});

/** The event that holds each stack's latest evaluation. */
export const evaluations = sqliteTable("policy_evaluations", {
  stream: integer().primaryKey(),
  event: integer().notNull(),
});
