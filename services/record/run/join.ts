// Decides whether a write to the backend is a recorded run's own. The tools send nothing that names a run, so the run
// proves it: a tool that has begun a step holds the lock, and cannot give it up before its write is answered.
import { setTimeout } from "node:timers/promises";
import type { Change, ResourceName } from "../../../model/resource.ts";
import type { Core } from "../../core.ts";
import type { LockRow } from "../../history/timeline.ts";
import type { Stream } from "../../log/store.ts";
import { openRuns, type RunRow, stepsOf } from "./runs-projection.ts";

/** How long a write waits for a run's proof, which is normally there before it. */
const PROOF_WAIT_MS = 3000;
/** Without a lock to prove it by, a run must have been heard from this lately. */
const FRESH_MS = 30_000;
const SHOWN_ACTIONS = new Set(["create", "update", "delete", "replace"]);

/** Waits for a run whose tool may be the writer, and whose word of that may still be on its way. */
export async function awaitProof(core: Core, stack: string): Promise<void> {
  for (const deadline = performance.now() + PROOF_WAIT_MS; performance.now() < deadline; await setTimeout(10)) {
    const stream = core.history.store.stream(stack);
    if (!stream) return;
    const { runs, lock } = candidates(core, stream);
    if (runs.some((run) => hasBegun(core, run, lock)) || runs.every((run) => isSilent(core, run))) return;
    await core.log.transport.catchUp(stack);
  }
}

/** The run that a write belongs to, if one can be shown to be its writer. */
export function runWriting(
  core: Core,
  stream: Stream,
  changesOf: (run: RunRow) => Change<ResourceName>[],
): RunRow | undefined {
  const { runs, lock } = candidates(core, stream);
  const begun = runs.filter((run) => hasBegun(core, run, lock));
  if (lock && begun.length === 1) return begun[0];
  // With no lock, or no step to prove it by, the state must hold nothing but what the run's plan announced.
  const possible = begun.length > 0 ? begun : runs.filter((run) => isFresh(core, run) && isSilent(core, run));
  const fitting = possible.filter((run) => changesOf(run).every((change) => isAnnounced(core, run, change)));
  return fitting.length === 1 ? fitting[0] : undefined;
}

/** The run that has proved a lock to be its own, whether or not it has written under it. */
export function runHolding(core: Core, stream: Stream, lock: LockRow): RunRow | undefined {
  const holds = (run: RunRow): boolean => run.id === lock.deployment || (run.began !== null && couldHold(run, lock));
  return openRuns(core.db, stream).find(holds);
}

function candidates(core: Core, stream: Stream): { runs: RunRow[]; lock: LockRow | undefined } {
  const applying = openRuns(core.db, stream).filter((run) => run.applying !== null);
  const timeline = core.history.timeline(stream);
  const lock = applying.length > 0 ? timeline.lock() : undefined;
  // A write has to become the current state, so it cannot join a run that a later deployment has overtaken.
  const isLast = (run: RunRow): boolean => timeline.deployment(run.id)!.position === (timeline.state()?.position ?? 0);
  return { lock, runs: applying.filter((run) => (lock ? couldHold(run, lock) : !run.locks) && isLast(run)) };
}

function couldHold({ locks, host, applying, began }: RunRow, lock: LockRow): boolean {
  const inTime = lock.version > applying! && (began === null || lock.version < began);
  const isAlike = lock.operation === "OperationTypeApply" && lock.who.endsWith(`@${host}`);
  return locks === true && lock.deployment === null && inTime && isAlike;
}

function hasBegun(core: Core, run: RunRow, lock: LockRow | undefined): boolean {
  return run.began !== null && (lock !== undefined || isFresh(core, run));
}

function isFresh(core: Core, run: RunRow): boolean {
  return core.now() - run.heard < FRESH_MS;
}

/** A plan that only moves, imports or forgets resources, or changes outputs, is applied without any step being shown. */
function isSilent(core: Core, run: RunRow): boolean {
  return !stepsOf(core.db, run).some(({ type, data }) => type === "resource.diffed" && SHOWN_ACTIONS.has(data.action!));
}

function isAnnounced(core: Core, run: RunRow, { before, after }: Change<ResourceName>): boolean {
  const { address, mode } = (after ?? before)!;
  return mode === "data" || stepsOf(core.db, run, address).some(({ data }) => data.evidence === "plan");
}
