// The start and the end of a run's hold on a stack.
import type { z } from "zod";
import type { LoggedEvent } from "../../../model/events.ts";
import type { Caller } from "../../access/caller.ts";
import type { Core } from "../../core.ts";
import { acquireLock, releaseLock } from "../../record/locks.ts";
import { type RunName, recordEntry } from "../../record/run/record.ts";
import { doubtsOf } from "./doubts.ts";
import { latestState, saveJournal } from "./journal.ts";
import type { closeRequest, opened, openRequest } from "./schemas.ts";

export async function openStack(
  core: Core,
  { name: actor }: Caller,
  stack: string,
  { lock, dead }: z.output<typeof openRequest>,
): Promise<z.input<typeof opened>> {
  // Locking would create a misspelt stack, and the run would then report success.
  if (lock?.operation === "destroy" || lock?.operation === "refresh") await core.history.read(stack, () => {});
  if (dead !== undefined) await releaseLock(core, stack, actor, { id: dead, forced: true });
  const blocker = lock && (await acquireLock(core, stack, actor, { ...lock, version: "" }));
  return core.log.write(stack, actor, (draft) => {
    const { stream } = draft;
    const timeline = core.history.timeline(stream);
    const held = lock ? blocker : timeline.lock();
    const taken = held && (core.history.store.event(stream, held.version) as LoggedEvent<"lock.acquired">);
    const holder = taken && { ...taken.data, actor: taken.actor };
    if (blocker) return { holder, doubts: [] };
    const state = latestState(core, stream);
    // A lock already shows who had the state.
    if (state && !lock)
      draft.add({ type: "state.read", data: { version: timeline.state()?.version ?? stream.version } });
    const doubts = doubtsOf(core.db, stream).map(({ address, deposed, action, deployment }) => {
      return { address, deposed: deposed || undefined, action, deployment: timeline.deployment(deployment)!.number };
    });
    return { holder, state: state?.toString(), doubts };
  });
}

/** Writes the run's state, ends its deployment if it has one, and releases its lock. */
export async function closeStack(
  core: Core,
  caller: Caller,
  name: RunName,
  ending: z.output<typeof closeRequest>,
): Promise<{ deployment?: number }> {
  const { stack, run } = name;
  const deployment = await core.log.write(stack, caller.name, async (draft) => {
    const timeline = core.history.timeline(draft.stream);
    const lock = timeline.lock();
    if (lock?.id === run && lock.actor === caller.name) await saveJournal(core, draft);
    return timeline.deployment(run)?.number;
  });
  const errors = ending.errors.length > 0 ? ending.errors : undefined;
  if (deployment !== undefined)
    await recordEntry(core, caller, name, { kind: "finish", outcome: ending.outcome, errors });
  await releaseLock(core, stack, caller.name, { id: run, forced: false });
  return { deployment };
}
