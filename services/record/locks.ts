import type { EventPayloads } from "../../model/events.ts";
import type { Core } from "../core.ts";
import type { LockRow, Timeline } from "../history/timeline.ts";
import type { Draft } from "../log/draft.ts";
import { abandonRun } from "./run/abandon.ts";
import { runHolding } from "./run/join.ts";

export type LockRequest = EventPayloads["lock.acquired"]["data"];

/** Takes a stack's lock, or returns the lock that stands in the way. Clients retry, so a repeat succeeds. */
export function acquireLock(
  core: Core,
  stack: string,
  actor: string,
  request: LockRequest,
): Promise<LockRow | undefined> {
  return core.log.write(stack, actor, (draft) => {
    const held = core.history.timeline(draft.stream).lock();
    if (!held) draft.add({ type: "lock.acquired", data: request });
    return held?.id === request.id ? undefined : held;
  });
}

export interface Release {
  /** Missing when the client does not say which lock it means, as with Terraform's `force-unlock`. */
  id?: string | undefined;
  forced: boolean;
}

/** Releases a stack's lock, or returns it if it has another id. Releasing no lock succeeds. */
export function releaseLock(
  core: Core,
  stack: string,
  actor: string,
  { id, forced }: Release,
): Promise<LockRow | undefined> {
  return core.log.write(stack, actor, async (draft) => {
    const timeline = core.history.timeline(draft.stream);
    const held = timeline.lock();
    if (!held || (id !== undefined && id !== held.id)) return held;
    const isForced = forced || actor !== held.actor;
    if (held.deployment !== null && timeline.deployment(held.deployment)?.source === "engine")
      await (await import("../engine/server/journal.ts")).saveJournal(core, draft);
    finishUnderLock(timeline, draft, held, isForced);
    const run = isForced && runHolding(core, draft.stream, held);
    if (run) abandonRun(draft, run.id, "its lock was broken");
    draft.add({ type: "lock.released", data: { id: held.id, holder: held.actor, forced: isForced } });
    return undefined;
  });
}

/** A deployment that the lock began ends with it. One that a recorded run began is ended by that run. */
function finishUnderLock(timeline: Timeline, draft: Draft, lock: LockRow, forced: boolean): void {
  const deployment = lock.deployment === null ? undefined : timeline.deployment(lock.deployment);
  if (deployment?.source !== "backend" || deployment.outcome !== "running") return;
  draft.add({
    type: "deployment.finished",
    deployment: deployment.id,
    data: { outcome: forced ? "interrupted" : "recorded" },
  });
}
