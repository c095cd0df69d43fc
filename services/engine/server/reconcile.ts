import { Problem } from "../../../model/problem.ts";
import type { Caller } from "../../access/caller.ts";
import type { Stop } from "../../area.ts";
import { type Core, SELF } from "../../core.ts";
import { checkStack } from "../../drift/check.ts";
import { announceSoon } from "../../drift/delivery/announce.ts";
import { recordedOrNamed, startSchedule } from "../../drift/schedule.ts";
import { Turns } from "../../drift/turns.ts";
import { engineSettings } from "../settings.ts";
import { lastTick } from "./ticks.ts";

const CALLER: Caller = { name: SELF, role: "admin" };

/** Each run starts providers of its own, outside the pool. */
const convergeTurns = (): Turns => new Turns(2);

export function scheduleReconciliation(core: Core): Stop {
  const stops = core.config.stacks(engineSettings).flatMap(([glob, { engine }]) => {
    if (!engine) return [];
    // A stack that is converged need not exist yet.
    const stacks = recordedOrNamed(core, engine.converge ? glob : undefined);
    const isOurs = (stack: string): boolean => core.config.stack(stack, engineSettings).engine === engine;
    return startSchedule(core, engine, {
      what: "the reconciliation",
      targets: () => stacks().filter(isOurs),
      lastRun: (stack) => lastTick(core.db, core.history.store.stream(stack)),
      run: (stack, tick) => reconcile(core, stack, tick),
    });
  });
  return async () => void (await Promise.all(stops.map((stop) => stop())));
}

/** Observes a stack and then, if it has opted in, converges it. */
export async function reconcile(core: Core, stack: string, tick: number): Promise<void> {
  const isClaimed = await core.log.write(stack, SELF, (draft) => {
    return (lastTick(core.db, draft.stream) ?? 0) < tick && draft.add({ type: "engine.scheduled", data: { tick } }) > 0;
  });
  if (!isClaimed) return;
  // The drift is on record before it is put right.
  if (core.history.timeline(core.history.stack(stack)).state()) await observe(core, stack);
  if (!core.config.stack(stack, engineSettings).engine?.converge) return;

  const { converge } = await import("./converge.ts");
  const { status, errors } = await core.use(convergeTurns).take(stack, () => converge(core, CALLER, stack));
  if (status === "succeeded") await observe(core, stack);
  else if (status === "refused") throw new Problem("conflict", errors.join("; "));
}

async function observe(core: Core, stack: string): Promise<void> {
  await checkStack(core, stack, SELF);
  announceSoon(core, stack);
}
