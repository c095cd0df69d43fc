import { blob, index, integer, primaryKey, sqliteTable } from "drizzle-orm/sqlite-core";

/** The search index: each stretch of states in which a resource had a value at a path. */
export const lifetimes = sqliteTable(
  "lifetimes",
  {
    stream: integer().notNull(),
    /** A keyed digest. */
    value: integer().notNull(),
    path: integer().notNull(),
    slot: integer().notNull(),
    /** The position of the first state with the value, and of the first without it. */
    start: integer().notNull(),
    end: integer(),
  },
  (table) => [primaryKey({ columns: [table.stream, table.value, table.path, table.slot, table.start] })],
);

/** The paths that lifetimes refer to. They are sealed, because a map can be keyed by a secret. */
export const searchPaths = sqliteTable(
  "search_paths",
  {
    stream: integer().notNull(),
    id: integer().notNull(),
    digest: integer().notNull(),
    sealed: blob({ mode: "buffer" }).notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.stream, table.id] }),
    index("search_paths_by_digest").on(table.stream, table.digest, table.id),
  ],
);

/** The states that could not be indexed, because they are encrypted. */
export const opaqueStates = sqliteTable(
  "opaque_states",
  { stream: integer().notNull(), position: integer().notNull() },
  (table) => [primaryKey({ columns: [table.stream, table.position] })],
);
