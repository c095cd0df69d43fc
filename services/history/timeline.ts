import { and, asc, desc, eq, gt, gte, isNotNull, lte, type SQL, sql } from "drizzle-orm";
import { type Database, direct, query } from "../log/database.ts";
import type { Stream } from "../log/store.ts";
import { attachments, deployments, locks, states } from "./tables.ts";

export type DeploymentRow = typeof deployments.$inferSelect;
export type StateRow = typeof states.$inferSelect;
export type LockRow = typeof locks.$inferSelect;
export type AttachmentRow = typeof attachments.$inferSelect;

const p = sql.placeholder;
const END = Number.MAX_SAFE_INTEGER;

const inDeployments = (db: Database, condition: SQL) =>
  db
    .select()
    .from(deployments)
    .where(and(eq(deployments.stream, p("stream")), condition));
const inStates = (db: Database, ...conditions: SQL[]) =>
  db
    .select()
    .from(states)
    .where(and(eq(states.stream, p("stream")), ...conditions));
const inAttachments = (db: Database, condition: SQL) =>
  db
    .select()
    .from(attachments)
    .where(and(eq(attachments.stream, p("stream")), condition))
    .orderBy(attachments.version);

const deploymentById = query((db) => inDeployments(db, eq(deployments.id, p("id"))));
const deploymentsBefore = query((db) =>
  inDeployments(db, lte(deployments.number, p("number")))
    .orderBy(desc(deployments.number))
    .limit(p("limit")),
);
const deploymentsFrom = query((db) =>
  inDeployments(db, gte(deployments.number, p("from")))
    .orderBy(deployments.number)
    .limit(p("limit")),
);
const stateUpTo = direct((db) =>
  inStates(db, lte(states.position, p("position")))
    .orderBy(desc(states.position))
    .limit(1),
);
const readableUpTo = direct((db) =>
  inStates(db, lte(states.position, p("position")), isNotNull(states.resources))
    .orderBy(desc(states.position))
    .limit(1),
);
const statesAfter = query((db) =>
  inStates(db, gt(states.position, p("position")))
    .orderBy(asc(states.position))
    .limit(p("limit")),
);
const stateByVersion = query((db) => inStates(db, eq(states.version, p("version"))));
const statesByDigest = query((db) => inStates(db, eq(states.digest, p("digest"))));
const stateByTime = query((db) =>
  inStates(db, lte(states.time, p("time")))
    .orderBy(desc(states.time), desc(states.position))
    .limit(1),
);
const attachmentsByDigest = query((db) => inAttachments(db, eq(attachments.digest, p("digest"))));
const attachmentByVersion = query((db) => inAttachments(db, eq(attachments.version, p("version"))));
const attachmentsOf = query((db) => inAttachments(db, eq(attachments.deployment, p("deployment"))));
const lastAttachmentOf = query((db) =>
  db
    .select()
    .from(attachments)
    .where(and(eq(attachments.stream, p("stream")), eq(attachments.kind, p("kind"))))
    .orderBy(desc(attachments.version))
    .limit(1),
);
const lockOf = query((db) =>
  db
    .select()
    .from(locks)
    .where(eq(locks.stream, p("stream"))),
);

/** Look-ups in one stack's deployments, states and lock. They are always up to date with the log. */
export class Timeline {
  readonly #stream: number;

  constructor(
    private readonly db: Database,
    stream: Pick<Stream, "id">,
  ) {
    this.#stream = stream.id;
  }

  deployment(id: string): DeploymentRow | undefined {
    return deploymentById(this.db).get({ stream: this.#stream, id });
  }

  numbered(number: number): DeploymentRow | undefined {
    const [row] = this.deploymentsBefore(number + 1, 1);
    return row?.number === number ? row : undefined;
  }

  /** The position of the state that a deployment found: 0 if that is not recorded. */
  positionBefore(number: number): number {
    return this.numbered(number - 1)?.position ?? 0;
  }

  lastDeployment(): DeploymentRow | undefined {
    return this.deploymentsBefore(END, 1)[0];
  }

  deployments(from = 1, limit = END): DeploymentRow[] {
    return deploymentsFrom(this.db).all({ stream: this.#stream, from, limit });
  }

  /** Newest first. */
  deploymentsBefore(number = END, limit = END): DeploymentRow[] {
    return deploymentsBefore(this.db).all({ stream: this.#stream, number: number - 1, limit });
  }

  /** The state at a position, or the current one. */
  state(position = END): StateRow | undefined {
    return stateUpTo(this.db).get({ stream: this.#stream, position });
  }

  /** The last state up to a position that is not encrypted. */
  readableState(position = END): StateRow | undefined {
    return readableUpTo(this.db).get({ stream: this.#stream, position });
  }

  statesAfter(position: number, limit = END): StateRow[] {
    return statesAfter(this.db).all({ stream: this.#stream, position, limit });
  }

  /** The state that an event wrote, or else the one that was current when it was appended. */
  stateAtVersion(version: number): StateRow | undefined {
    const stream = this.#stream;
    const written = stateByVersion(this.db).get({ stream, version });
    return (
      written ?? inStates(this.db, lte(states.version, version)).orderBy(desc(states.position)).limit(1).get({ stream })
    );
  }

  stateAtTime(time: number): StateRow | undefined {
    return stateByTime(this.db).get({ stream: this.#stream, time });
  }

  statesWithDigest(digest: string): StateRow[] {
    return statesByDigest(this.db).all({ stream: this.#stream, digest });
  }

  attachment(version: number): AttachmentRow | undefined {
    return attachmentByVersion(this.db).get({ stream: this.#stream, version });
  }

  lastAttachment(kind: AttachmentRow["kind"]): AttachmentRow | undefined {
    return lastAttachmentOf(this.db).get({ stream: this.#stream, kind });
  }

  attachmentsWithDigest(digest: string): AttachmentRow[] {
    return attachmentsByDigest(this.db).all({ stream: this.#stream, digest });
  }

  attachments(deployment: string): AttachmentRow[] {
    return attachmentsOf(this.db).all({ stream: this.#stream, deployment });
  }

  /** The latest lock, even if it has been released. */
  lastLock(): LockRow | undefined {
    return lockOf(this.db).get({ stream: this.#stream });
  }

  lock(): LockRow | undefined {
    const lock = this.lastLock();
    return lock?.held ? lock : undefined;
  }
}
