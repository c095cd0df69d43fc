import type { Claims } from "../../model/events.ts";
import { Problem } from "../../model/problem.ts";
import type { Core } from "../core.ts";
import type { LockRow, Timeline } from "../history/timeline.ts";
import { digestDocument, hashDocumentNow } from "../log/document-codec.ts";
import type { Draft } from "../log/draft.ts";
import { awaitProof, runWriting } from "./run/join.ts";
import { newDeploymentId, type ParsedState, StateWriter } from "./state-writer.ts";
import { StepRecorder } from "./steps.ts";

export interface StateWrite {
  stack: string;
  actor: string;
  bytes: Buffer;
  lockId?: string | undefined;
  /** Whether the bytes match the client's checksum. The commit is drafted while this is worked out. */
  intact?: boolean | Promise<boolean>;
}

export async function readCurrentState(core: Core, stack: string): Promise<Buffer | undefined> {
  const stream = core.history.store.stream(stack);
  const state = stream && core.history.timeline(stream).state();
  if (!state) return undefined;
  const bytes = core.history.snapshots.bytes(stream, state);
  // An imported file can start with a byte order mark, which the tools cannot read.
  const hasMark = bytes[0] === 0xef && core.history.timeline(stream).deployment(state.deployment)!.source !== "backend";
  return hasMark ? bytes.subarray(3) : bytes;
}

/**
 * Makes a state the stack's current one. The change has already happened when a tool writes, so any valid state from
 * the lock's holder is accepted, whatever its serial and lineage. A refused body is kept for recovery.
 */
export async function writeState(
  core: Core,
  { stack, actor, bytes, lockId, intact = true }: StateWrite,
): Promise<void> {
  if (bytes.length === 0) throw new Problem("invalid", "the state was refused: it is empty");
  const hash = hashDocumentNow(bytes);
  await awaitProof(core, stack);

  const refusal = await core.log.write(stack, actor, async (draft) => {
    const timeline = core.history.timeline(draft.stream);
    const current = timeline.state();
    const digest = digestDocument(draft.stream.key, hash);
    // A retry, after a reply that was lost.
    if (current?.digest === digest) return undefined;
    const writer = new StateWriter(core.history, draft, current);
    let fault: Problem | undefined;
    try {
      const state = writer.parse(bytes, hash);
      checkLock(timeline.lastLock(), lockId);
      addToDeployment(core, draft, writer, state);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      fault = error;
    }
    if (!(await intact)) fault = new Problem("invalid", "it does not match its Content-MD5");
    if (!fault) return undefined;
    draft.clear();
    return keepRefused(timeline, draft, { bytes, digest }, fault);
  });
  if (refusal) throw refusal;
}

function addToDeployment(core: Core, draft: Draft, writer: StateWriter, state: ParsedState): void {
  const timeline = core.history.timeline(draft.stream);
  const lock = timeline.lock();
  const run = runWriting(core, draft.stream, ({ id }) => writer.changes(state, timeline.deployment(id)!.intent));
  if (run) draft.add({ type: "run.joined", deployment: run.id, data: { lock: lock?.id } });
  const deployment = run?.id ?? deploymentUnder(timeline, draft, lock);
  // A recorded run reports its own steps, and its own end.
  const isRecorded = timeline.deployment(deployment)?.source === "run";
  if (!isRecorded) new StepRecorder(core.history, draft, deployment).state(writer.changes(state));
  writer.write(state, { deployment });
  if (!lock && !isRecorded) draft.add({ type: "deployment.finished", deployment, data: { outcome: "recorded" } });
}

function checkLock(last: LockRow | undefined, lockId: string | undefined): void {
  if (last?.held && last.id !== lockId) throw new Problem("conflict", `the stack is locked by ${last.actor}`);
  // A writer whose lock was broken is still safe, until someone else has taken the lock.
  if (lockId !== undefined && last?.id !== lockId)
    throw new Problem("conflict", "the writer does not hold the lock that it names");
}

function deploymentUnder(timeline: Timeline, draft: Draft, lock: LockRow | undefined): string {
  const begun = lock?.deployment ? timeline.deployment(lock.deployment) : undefined;
  // It can only go on if its next state would still be the stack's current one.
  if (begun && begun.position === (timeline.state()?.position ?? 0)) return begun.id;
  const deployment = newDeploymentId();
  const claims = Object.fromEntries(
    Object.entries({ who: lock?.who, operation: lock?.operation }).filter(([, text]) => text),
  );
  draft.add({
    type: "deployment.started",
    deployment,
    data: { source: "backend", claims: claims as Claims, lock: lock?.id },
  });
  return deployment;
}

function keepRefused(
  timeline: Timeline,
  draft: Draft,
  { bytes, digest }: { bytes: Buffer; digest: string },
  cause: Problem,
): Problem {
  const kept = timeline.attachmentsWithDigest(digest).find(({ kind }) => kind === "refused")?.version;
  const data = { reason: cause.message, size: bytes.length };
  const version = kept ?? draft.add({ type: "state.refused", data, raw: draft.attach(bytes, digest).ref });
  const recovery = `statetape state ${draft.stream.name} --raw --at v${version}`;
  return new Problem(cause.kind, `the state was refused: ${cause.message}. It is kept; get it back with: ${recovery}`);
}
