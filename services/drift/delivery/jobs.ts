import { setTimeout as sleep } from "node:timers/promises";
import type { Stop } from "../../area.ts";
import { type Core, SELF } from "../../core.ts";
import { SYSTEM } from "../../log/commit.ts";
import { Pacer } from "../../pacer.ts";
import { describeFailure, logLine } from "../../server-log.ts";
import { previousTick, startSchedule } from "../schedule.ts";
import { type Channel, driftSettings } from "../settings.ts";
import { eventsOn } from "../stored-events.ts";
import { announce } from "./announce.ts";
import { deliver, dueQueues } from "./outbox.ts";

const OUTBOX_MS = 1000;
/** Checks announce at once. The sweep finds the rest: recorded plans, expired rules, and what a crash cut off. */
const SWEEP_MS = 30_000;

export function startDelivery(core: Core): Stop[] {
  const channels = Object.entries(core.config.get(driftSettings).notifications);
  if (channels.length === 0) return [];
  const sending = new Set<string>();
  repeat(core, OUTBOX_MS, () => {
    for (const { stream, channel } of dueQueues(core)) {
      const key = `${channel} ${stream}`;
      if (!core.owns(stream) || sending.has(key)) continue;
      sending.add(key);
      core.background(
        `delivering to ${channel}`,
        deliver(core, stream, channel).finally(() => sending.delete(key)),
      );
    }
  });
  repeat(core, SWEEP_MS, async () => {
    const pacer = new Pacer();
    for (const stack of core.history.stackNames()) {
      if (!core.owns(stack) || core.stopping.signal.aborted) continue;
      await announce(core, stack).catch((error) => logLine(`cannot announce ${stack}: ${describeFailure(error)}`));
      await pacer.pause();
    }
  });
  return channels.map(([name, channel]) => scheduleDigest(core, name, channel));
}

function repeat(core: Core, intervalMs: number, work: () => unknown): void {
  const { signal } = core.stopping;
  const loop = async (): Promise<void> => {
    while (!signal.aborted) {
      await work();
      await sleep(intervalMs, undefined, { signal }).catch(() => {});
    }
  };
  core.background("delivering notifications", loop());
}

/** Each digest starts where the last one ended, so that downtime leaves no gap. */
function scheduleDigest(core: Core, name: string, { digest: schedule, timezone = "UTC" }: Channel): Stop {
  const { history } = core;
  const lastEnd = (): number | undefined =>
    eventsOn<"drift.announced">(history, history.store.stream(SYSTEM)!, `digest ${name}`)[0]?.data.digest?.until;
  const run = async (_: string, until: number): Promise<void> => {
    const version = await core.log.write(SYSTEM, SELF, (draft) => {
      const since = lastEnd() ?? previousTick(schedule!, timezone, until);
      if (since >= until) return undefined;
      return draft.add({ type: "drift.announced", data: { channels: [name], digest: { since, until } }, raw: {} });
    });
    await deliver(core, SYSTEM, name, version);
  };
  return startSchedule(
    core,
    { schedule, timezone },
    { what: `the digest ${name}`, targets: () => [SYSTEM], lastRun: lastEnd, run },
  );
}
