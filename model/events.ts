import type { PlanCounts, PlannedAction } from "./plan.ts";
import type { Recognised } from "./secrets/recognise.ts";

/** Where a document (a state, a plan, a transcript) lies in its stream, and a keyed digest of its bytes. */
export interface DocumentRef {
  commit: number;
  part: number;
  digest: string;
}

export const SOURCES = ["backend", "restore", "import", "run", "engine"] as const;
export type Source = (typeof SOURCES)[number];

/** `recorded` says only that a state was written: nothing shows whether the run succeeded. */
export const OUTCOMES = ["running", "recorded", "succeeded", "failed", "blocked", "interrupted"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const ROLES = ["reader", "deployer", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** What a client says about a run (`who`, `commit`, `branch`, `job`, `tool`, …). Unlike the actor, it is unverified. */
export type Claims = Record<string, string>;

/** A state shows that something changed, a plan what was meant, and a stream of the tool's output what ran. */
export type Evidence = "state" | "plan" | "stream";

export interface Step {
  evidence: Evidence;
  action?: PlannedAction | undefined;
  movedFrom?: string | undefined;
  deposed?: string | undefined;
  /** `started` has no recorded end: the resource may or may not have changed. */
  outcome?: "succeeded" | "failed" | "started" | undefined;
}

export interface StateSummary {
  format: string;
  size: number;
  serial?: number | undefined;
  lineage?: string | undefined;
  /** How many current managed resources it has. Missing when the state is encrypted. */
  resources?: number | undefined;
}

/**
 * Each event's payload. Readers see `data`, with secrets scrubbed from its text. They never see `raw`.
 * Other areas add their events to this interface beside their own code.
 */
export interface EventPayloads {
  "log.created": { data: { format: number } };
  "key.rotated": { data: { fingerprint: string } };
  "backup.taken": { data: { fingerprint: string } };
  "stack.erased": { data: { stack: string } };
  "token.created": { data: { id: string; name: string; role: Role; stacks?: string[] }; raw: { hash: string } };
  "token.revoked": { data: { id: string; name: string } };
  "lock.acquired": { data: { id: string; operation: string; who: string; info: string; version: string } };
  "lock.released": { data: { id: string; holder: string; forced: boolean } };
  "deployment.started": {
    /** `before` names the deployment that it precedes, when it is attached to the past. */
    data: { source: Source; claims: Claims; before?: string; approximate?: boolean; lock?: string };
  };
  "deployment.finished": { data: { outcome: Outcome; errors?: string[] } };
  "state.written": { data: StateSummary & { previousLineage?: string; restores?: number }; raw: DocumentRef };
  "state.refused": { data: { reason: string; size: number }; raw: DocumentRef };
  "state.read": { data: { version: number } };
  "plan.recorded": { data: PlanCounts & { errored: boolean; refreshOnly: boolean }; raw: DocumentRef };
  "transcript.recorded": { data: { size: number }; raw: DocumentRef };
  "secret.recognised": { data: { count: number }; raw: Recognised };
  "resource.registered": { data: Step };
  "resource.diffed": { data: Step };
  "resource.refreshed": { data: Step };
  "resource.applied": { data: Step };
}

export type EventType = keyof EventPayloads;

/** An event before it is appended. `time` is when it happened, in milliseconds, and defaults to now. */
export type NewEvent<T extends EventType = EventType> = {
  [K in T]: {
    type: K;
    time?: number | undefined;
    deployment?: string | undefined;
    address?: string;
  } & EventPayloads[K];
}[T];

export type LoggedEvent<T extends EventType = EventType> = NewEvent<T> & {
  /** Its place in its stream, from 1. */
  version: number;
  time: number;
  recordedAt: number;
  /** The authenticated caller. */
  actor: string;
};
