// Messages wait in the log until a channel has taken them, so each is delivered at least once, and in order.
import { and, eq, lte } from "drizzle-orm";
import type { EventPayloads, LoggedEvent } from "../../../model/events.ts";
import { parseJson } from "../../../model/json.ts";
import { Problem } from "../../../model/problem.ts";
import { type Core, SELF } from "../../core.ts";
import type { Stream } from "../../log/store.ts";
import { streams } from "../../log/tables.ts";
import { describeFailure, logLine } from "../../server-log.ts";
import { buildReport } from "../report/report.ts";
import { type Channel, driftSettings } from "../settings.ts";
import { driftOutbox } from "../tables.ts";
import { Turns } from "../turns.ts";
import { hears, MESSENGER } from "./announce.ts";
import { send } from "./channels.ts";
import type { Announcement, Message } from "./message.ts";

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 15 * 60_000;
const GIVE_UP_MS = 3 * 24 * 3_600_000;

type Entry = typeof driftOutbox.$inferSelect;

const sendTurns = (): Turns => new Turns(8);

/** The streams and channels that have a message whose time has come. */
export function dueQueues(core: Core): { stream: string; channel: string }[] {
  return core.db
    .selectDistinct({ stream: streams.name, channel: driftOutbox.channel })
    .from(driftOutbox)
    .innerJoin(streams, eq(streams.id, driftOutbox.stream))
    .where(lte(driftOutbox.due, core.now()))
    .all();
}

/** Sends what is due from one stream to one channel, until one attempt fails. `fresh` is a message just queued here. */
export function deliver(core: Core, name: string, channel: string, fresh?: number): Promise<void> {
  return core.use(sendTurns).take(`${channel} ${name}`, async () => {
    // Another node may have just sent it. And a node that cannot log a delivery would repeat it.
    await core.log.transport.catchUp(name);
    for (;;) {
      const stream = core.history.store.stream(name);
      const entry = stream && oldest(core, stream, channel);
      if (!entry || (entry.due > core.now() && (entry.message !== fresh || entry.attempts > 0))) return;
      const data = await attempt(core, stream, entry);
      await core.log.write(name, SELF, (draft) => draft.add({ type: "drift.delivered", data }));
      if (data.outcome === "failed" || core.stopping.signal.aborted) return;
    }
  });
}

function oldest({ db }: Core, { id }: Stream, channel: string): Entry | undefined {
  const queue = and(eq(driftOutbox.stream, id), eq(driftOutbox.channel, channel));
  return db.select().from(driftOutbox).where(queue).orderBy(driftOutbox.message).limit(1).get();
}

async function attempt(core: Core, stream: Stream, entry: Entry): Promise<EventPayloads["drift.delivered"]["data"]> {
  const { message, channel: name, attempts } = entry;
  const event = core.history.store.event(stream, message) as LoggedEvent<"drift.announced">;
  try {
    const channel = core.config.get(driftSettings).notifications[name];
    if (!channel) throw new Problem("invalid", "the configuration file has no such channel");
    await send(channel, await messageOf(core, stream, event, channel), core.env);
    return { message, channel: name, outcome: "sent" };
  } catch (cause) {
    const [error, now] = [describeFailure(cause), core.now()];
    logLine(`cannot deliver to ${name}: ${error}`);
    if (now - event.recordedAt > GIVE_UP_MS) return { message, channel: name, outcome: "abandoned", error };
    const retry = now + Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** attempts);
    return { message, channel: name, outcome: "failed", error, retry };
  }
}

async function messageOf(
  core: Core,
  stream: Stream,
  { version, data, raw }: LoggedEvent<"drift.announced">,
  channel: Channel,
): Promise<Message> {
  const id = `msg_${stream.key.digest(`message ${version}`)}`;
  if (!data.digest)
    return { id, type: "drift.changed", ...(parseJson(raw.announcement!, Infinity) as unknown as Announcement) };
  const stacks = core.history.stackNames().filter((stack) => hears(channel, stack));
  return { id, type: "drift.digest", ...(await buildReport(core, MESSENGER, stacks, data.digest)) };
}
