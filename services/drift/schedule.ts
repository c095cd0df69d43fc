import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { CronExpressionParser } from "cron-parser";
import { schedule } from "node-cron";
import picomatch from "picomatch";
import { checkStackName } from "../access/stack-name.ts";
import type { Stop } from "../area.ts";
import type { Core } from "../core.ts";
import type { Timing } from "./schedule-settings.ts";

export interface ScheduledWork {
  /** For the server's log. */
  what: string;
  /** The stacks that are on this schedule now. */
  targets(): string[];
  /** When it last ran. Work that has never run is not caught up with. */
  lastRun(stack: string): number | undefined;
  /** `tick` is the time that it was due at. Claim it in the log first: two nodes can briefly own one stack. */
  run(stack: string, tick: number): Promise<unknown>;
}

/** Runs work for each target that this node owns. A tick that finds the target's last run unfinished is dropped. */
export function startSchedule(core: Core, timing: Timing, work: ScheduledWork): Stop {
  const { schedule: pattern, timezone = "UTC", jitterSeconds = 0 } = timing;
  if (pattern === undefined) return () => {};
  const { signal } = core.stopping;
  // Every stack waits out its jitter on this signal.
  setMaxListeners(0, signal);
  const running = new Set<string>();

  const run = async (stack: string, tick: number): Promise<void> => {
    running.add(stack);
    try {
      await sleep(Math.random() * jitterSeconds * 1000, undefined, { signal });
      await work.run(stack, tick);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      running.delete(stack);
    }
  };
  const fire = (tick: number, stacks = work.targets()): void => {
    for (const stack of stacks) {
      if (core.owns(stack) && !running.has(stack)) core.background(`${work.what} of ${stack}`, run(stack, tick));
    }
  };

  const task = schedule(pattern, ({ date }) => fire(date.getTime()), { timezone, suppressMissedWarning: true });
  // A busy or suspended process runs a tick late rather than never.
  task.on("execution:missed", ({ date }) => fire(date.getTime()));
  const catchUp = (): void => {
    const tick = previousTick(pattern, timezone, core.now());
    fire(
      tick,
      work.targets().filter((stack) => (work.lastRun(stack) ?? tick) < tick),
    );
  };
  core.takeovers.add(catchUp);
  catchUp();
  return () => {
    core.takeovers.delete(catchUp);
    return task.destroy();
  };
}

/** Lists the stacks that have a history, and the one that a key of the configuration names, if it is no glob. */
export function recordedOrNamed({ history }: Core, key: string | undefined): () => string[] {
  const named = key && !picomatch.scan(key).isGlob ? [checkStackName(key)] : [];
  return () => [...new Set([...named, ...history.stackNames()])];
}

export function previousTick(pattern: string, tz: string, now: number): number {
  return CronExpressionParser.parse(pattern, { tz, currentDate: now }).prev().getTime();
}
