import type { Stop } from "../area.ts";
import { NODE } from "../cluster/node.ts";
import { type Core, SELF } from "../core.ts";
import type { Draft } from "../log/draft.ts";
import { lastCheck } from "./assessments.ts";
import { checkTurns, runCheck, settingsOf } from "./check.ts";
import { announceSoon } from "./delivery/announce.ts";
import { ABANDONED, heldLeases, isAbandoned, lastLease } from "./lease.ts";
import { addCheck, failedAssessment } from "./record.ts";
import { recordedOrNamed, startSchedule } from "./schedule.ts";
import { driftStackSettings } from "./settings.ts";

/** Starts one schedule for each name or glob in the configuration file that has one. */
export function scheduleChecks(core: Core): Stop[] {
  return core.config.stacks(driftStackSettings).flatMap(([glob, { drift }]) => {
    if (!drift?.schedule) return [];
    const isOurs = (stack: string): boolean => core.config.stack(stack, driftStackSettings).drift === drift;
    // A tool keeps its own state, so its stack need not be recorded here yet.
    const stacks = recordedOrNamed(core, drift.tool && glob);
    return startSchedule(core, drift, {
      what: "the drift check",
      targets: () => stacks().filter(isOurs),
      lastRun: (stack) => lastRunOf(core, stack),
      run: (stack, tick) => core.use(checkTurns).take(stack, () => runScheduled(core, stack, tick)),
    });
  });
}

function lastRunOf(core: Core, stack: string): number | undefined {
  const stream = core.history.store.stream(stack);
  if (!stream) return undefined;
  const lease = lastLease(core, stream);
  return lease && isAbandoned(core, stream, lease) ? 0 : lastCheck(core.db, stream)?.lastRecordedAt;
}

async function runScheduled(core: Core, stack: string, tick: number): Promise<void> {
  core.stopping.signal.throwIfAborted();
  const held = core.use(heldLeases);
  try {
    const isRetry = await core.log.write(stack, SELF, (draft) => failAbandoned(core, draft));
    held.add(stack);
    if (await core.log.write(stack, SELF, (draft) => claim(core, draft, { tick, isRetry }))) {
      await runCheck(core, stack, { actor: SELF, scheduled: true });
    }
  } finally {
    held.delete(stack);
  }
  announceSoon(core, stack);
}

function failAbandoned(core: Core, draft: Draft): boolean {
  const lease = lastLease(core, draft.stream);
  if (!lease || !isAbandoned(core, draft.stream, lease)) return false;
  addCheck(core, draft, {
    source: settingsOf(core, draft.stream.name).source,
    scheduled: true,
    time: lease.time,
    state: core.history.timeline(draft.stream).state(),
    assessment: failedAssessment(ABANDONED),
  });
  return true;
}

/** A tick whose check was cut off can be claimed again. */
function claim(core: Core, draft: Draft, { tick, isRetry }: { tick: number; isRetry: boolean }): boolean {
  const { stream, now } = draft;
  const lease = lastLease(core, stream);
  if (lease && (!lease.done || (lease.data.tick >= tick && !isRetry))) return false;
  const until = now + settingsOf(core, stream.name).timeoutSeconds * 1000;
  draft.add({ type: "drift.started", data: { tick, holder: NODE, until } });
  return true;
}
