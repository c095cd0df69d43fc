import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { hasRealDrift } from "../../model/drift/assessment.ts";
import type { Core } from "../core.ts";
import { type LockRow, Timeline } from "../history/timeline.ts";
import { describeFailure } from "../server-log.ts";
import { assess } from "./assess.ts";
import { observe } from "./observe.ts";
import { addCheck, type Check, failedAssessment } from "./record.ts";
import { type DriftSettings, driftSettings, driftStackSettings } from "./settings.ts";
import { Turns } from "./turns.ts";

const DEFAULT_TIMEOUT_SECONDS = 1800;
const MAX_ATTEMPTS = 3;
/** How long one attempt waits for a deployment that is under way. */
const DEPLOYMENT_WAIT_MS = 20_000;

/** One check of a stack at a time, and a bounded number in all. */
export const checkTurns = (core: Core): Turns => {
  setMaxListeners(0, core.stopping.signal);
  return new Turns(core.config.get(driftSettings).driftConcurrency);
};

type CheckSettings = DriftSettings & { timeoutSeconds: number; source: Check["source"] };

export function settingsOf({ config }: Core, stack: string): CheckSettings {
  const { drift } = config.stack(stack, driftStackSettings);
  const source = drift?.tool ? "tool" : "providers";
  return { ...drift, timeoutSeconds: drift?.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS, source };
}

/** Looks now, and logs what it saw or why it could not look. Returns the version of the event. It takes no lock. */
export function checkStack(core: Core, stack: string, actor: string): Promise<number> {
  if (!settingsOf(core, stack).tool) core.history.stack(stack);
  return core.use(checkTurns).take(stack, () => runCheck(core, stack, { actor }));
}

/** The caller has its turn. */
export async function runCheck(
  core: Core,
  stack: string,
  { actor, scheduled }: { actor: string; scheduled?: boolean },
): Promise<number> {
  const settings = settingsOf(core, stack);
  const common = { source: settings.source, scheduled };
  // `AbortSignal.any` would leave a reference on the server's own signal for each check.
  const ending = new AbortController();
  const [{ signal }, end] = [ending, (): void => ending.abort()];
  core.stopping.signal.throwIfAborted();
  const timer = setTimeout(end, settings.timeoutSeconds * 1000);
  core.stopping.signal.addEventListener("abort", end);
  let failure = "deployments kept overtaking the check";
  try {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const version = await attemptCheck(core, stack, { actor, common, signal });
      if (version !== undefined) return version;
      await untilUnlocked(core, stack, signal);
    }
  } catch (error) {
    // The lease stays open, so the next start runs the check again.
    if (core.stopping.signal.aborted) throw error;
    failure = signal.aborted ? `the check took more than ${settings.timeoutSeconds} s` : describeFailure(error);
  } finally {
    clearTimeout(timer);
    core.stopping.signal.removeEventListener("abort", end);
  }
  return core.log.write(stack, actor, (draft) => {
    const state = core.history.timeline(draft.stream).state();
    return addCheck(core, draft, { ...common, time: draft.now, state, assessment: failedAssessment(failure) });
  });
}

interface Attempt {
  actor: string;
  common: Pick<Check, "source" | "scheduled">;
  signal: AbortSignal;
}

/** Undefined if a deployment overtook it: then its differences may be that deployment's own work. */
async function attemptCheck(
  core: Core,
  stack: string,
  { actor, common, signal }: Attempt,
): Promise<number | undefined> {
  await core.log.transport.catchUp(stack);
  const before = timelineOf(core, stack);
  const [written, lock] = [before.state()?.version, before.lastLock()];
  const { observation, secrets, state } = await observe(core, stack, settingsOf(core, stack), signal);
  const time = core.now();
  const assessment = await assess({ core, stack, observation, state, time });
  return core.log.write(stack, actor, (draft) => {
    const timeline = core.history.timeline(draft.stream);
    if (timeline.state()?.version !== written) return undefined;
    if (assessment.differing.some(hasRealDrift) && isApplying(timeline.lock(), lock)) return undefined;
    return addCheck(core, draft, { ...common, time, state, assessment, secrets });
  });
}

/** A lock that was there before and has written nothing may be an operator's, or wait for hours for an approval. */
function isApplying(lock: LockRow | undefined, earlier: LockRow | undefined): boolean {
  return (
    lock !== undefined &&
    !/plan/i.test(lock.operation) &&
    (lock.version !== earlier?.version || lock.deployment !== null)
  );
}

async function untilUnlocked(core: Core, stack: string, signal: AbortSignal): Promise<void> {
  for (let waited = 0; waited < DEPLOYMENT_WAIT_MS && timelineOf(core, stack).lock(); waited += 250) {
    await sleep(250, undefined, { signal });
  }
}

/** A stack that is checked through its tool may have no events yet. */
function timelineOf({ db, history }: Core, stack: string): Timeline {
  return new Timeline(db, history.store.stream(stack) ?? { id: 0 });
}
