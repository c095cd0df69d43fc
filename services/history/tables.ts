// Projections. None holds an attribute value in clear, and each has a `stream` column by which it is rebuilt.
import { blob, index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Intent } from "../../model/changes.ts";
import { type Claims, OUTCOMES, SOURCES } from "../../model/events.ts";
import { ACTIONS, MODES } from "../../model/resource.ts";

export const deployments = sqliteTable(
  "deployments",
  {
    stream: integer().notNull(),
    id: text().notNull(),
    /** Its place in the timeline, from 1. It grows when earlier history is attached. */
    number: integer().notNull(),
    /** The position of the state that it left the stack in; 0 if there was none yet. */
    position: integer().notNull(),
    /** The versions of its first and last event. */
    version: integer().notNull(),
    lastVersion: integer().notNull(),
    time: integer().notNull(),
    finished: integer(),
    approximate: integer({ mode: "boolean" }).notNull(),
    actor: text().notNull(),
    source: text({ enum: SOURCES }).notNull(),
    outcome: text({ enum: OUTCOMES }).notNull(),
    claims: text({ mode: "json" }).$type<Claims>().notNull(),
    intent: text({ mode: "json" }).$type<Intent>().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.stream, table.id] }),
    index("deployments_by_number").on(table.stream, table.number),
    index("deployments_by_time").on(table.stream, table.time, table.number),
    index("deployments_by_source").on(table.stream, table.source, table.number),
  ],
);

/** Every state that was written, in the timeline's order. One deployment can write several. */
export const states = sqliteTable(
  "states",
  {
    stream: integer().notNull(),
    version: integer().notNull(),
    position: integer().notNull(),
    deployment: text().notNull(),
    time: integer().notNull(),
    format: text().notNull(),
    size: integer().notNull(),
    serial: integer(),
    lineage: text(),
    /** Null for an encrypted state. */
    resources: integer(),
    commit: integer().notNull(),
    part: integer().notNull(),
    digest: text().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.stream, table.version] }),
    index("states_by_position").on(table.stream, table.position),
    index("states_by_time").on(table.stream, table.time, table.position),
    index("states_by_serial").on(table.stream, table.lineage, table.serial),
    index("states_by_digest").on(table.stream, table.digest),
  ],
);

/** The documents that are not part of the timeline of states. */
export const attachments = sqliteTable(
  "attachments",
  {
    stream: integer().notNull(),
    version: integer().notNull(),
    kind: text({ enum: ["plan", "refresh", "transcript", "refused"] }).notNull(),
    deployment: text(),
    time: integer().notNull(),
    commit: integer().notNull(),
    part: integer().notNull(),
    digest: text().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.stream, table.version] }),
    index("attachments_by_digest").on(table.stream, table.digest),
    index("attachments_by_deployment").on(table.stream, table.deployment),
  ],
);

/** Each stack's latest lock, held or not. */
export const locks = sqliteTable("locks", {
  stream: integer().primaryKey(),
  id: text().notNull(),
  held: integer({ mode: "boolean" }).notNull(),
  version: integer().notNull(),
  actor: text().notNull(),
  time: integer().notNull(),
  operation: text().notNull(),
  who: text().notNull(),
  /** The deployment that writes under it belong to. */
  deployment: text(),
});

/** The position up to which each follower has folded each stack's timeline. */
export const progress = sqliteTable(
  "progress",
  {
    stream: integer().notNull(),
    follower: text().notNull(),
    position: integer().notNull(),
    /** Set while the next state is partly folded. A paused fold can go on only while this number stands. */
    attempt: integer(),
  },
  (table) => [primaryKey({ columns: [table.stream, table.follower] })],
);

/** Each name that a resource has had in a stack, numbered so that other rows stay small. */
export const slots = sqliteTable(
  "slots",
  {
    stream: integer().notNull(),
    id: integer().notNull(),
    address: text().notNull(),
    deposed: text(),
    type: text().notNull(),
    mode: text({ enum: MODES }).notNull(),
    provider: text().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.stream, table.id] }),
    index("slots_by_address").on(table.stream, table.address),
  ],
);

/** A resource's version: valid from `position` until the next row with the same `identity`. */
export const revisions = sqliteTable(
  "revisions",
  {
    stream: integer().notNull(),
    position: integer().notNull(),
    /** The same through replacements and moves, and when an address is deleted and created again. */
    identity: integer().notNull(),
    slot: integer().notNull(),
    action: text({ enum: ACTIONS }).notNull(),
    /** Where its bytes lie in the state at `position`. The length is 0 if it is gone. */
    offset: integer().notNull(),
    length: integer().notNull(),
    /** The paths that changed, one to a line, as `storedPath` gives them. Null if only its dependencies did. */
    paths: text(),
  },
  (table) => [
    primaryKey({ columns: [table.stream, table.position, table.identity] }),
    index("revisions_by_identity").on(table.stream, table.identity, table.position),
    index("revisions_by_slot").on(table.stream, table.slot, table.position),
  ],
);

const secretsTable = (name: string) =>
  sqliteTable(
    name,
    { stream: integer().notNull(), digest: integer().notNull(), sealed: blob({ mode: "buffer" }).notNull() },
    (table) => [primaryKey({ columns: [table.stream, table.digest] })],
  );

/** Credentials and marks: those found in states, and those that events report. */
export const stateSecrets = secretsTable("state_secrets");
export const reportedSecrets = secretsTable("reported_secrets");
