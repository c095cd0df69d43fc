import { stringifyJson } from "../../../model/json.ts";
import type { Caller } from "../../access/caller.ts";
import { matchesStack } from "../../access/stack-name.ts";
import { type Core, SELF } from "../../core.ts";
import type { Draft } from "../../log/draft.ts";
import { Presenter } from "../presenter.ts";
import { summaryOf } from "../queries.ts";
import { type Channel, driftSettings } from "../settings.ts";
import { eventsOn } from "../stored-events.ts";
import { track } from "../tracking.ts";
import type { Announced, Announcement } from "./message.ts";

export const MESSENGER: Caller = { name: SELF, role: "reader" };

const NOTHING: Announced = { status: "clean", findings: {} };
/** After this long a lock is taken to be stranded, not an apply under way. */
const LONGEST_APPLY_MS = 3_600_000;

export function hears({ stacks }: Channel, stack: string): boolean {
  return stacks.some((glob) => matchesStack(glob, stack));
}

export function announceSoon(core: Core, stack: string): void {
  core.background(`announcing the drift of ${stack}`, announce(core, stack));
}

/** Queues what has changed since the last announcement, for each channel that listens, and tries to send it. */
export async function announce(core: Core, stack: string): Promise<void> {
  const channels = Object.entries(core.config.get(driftSettings).notifications)
    .filter(([, channel]) => !channel.digest && hears(channel, stack))
    .map(([name]) => name);
  if (channels.length === 0 || !core.history.store.stream(stack)) return;
  const version = await core.log.write(stack, SELF, async (draft) => {
    const news = await newsOf(core, draft);
    return news && draft.add({ type: "drift.announced", data: { channels }, raw: news });
  });
  if (version === undefined || !core.owns(stack)) return;
  const { deliver } = await import("./outbox.ts");
  await Promise.all(channels.map((channel) => deliver(core, stack, channel, version)));
}

async function newsOf(
  core: Core,
  { stream, now }: Draft,
): Promise<{ announcement: string; announced: Announced } | undefined> {
  const { history } = core;
  const lock = history.timeline(stream).lock();
  const summary = await summaryOf({ core, caller: MESSENGER, stack: stream.name });
  const isApplying = summary.stale && lock !== undefined && now - lock.time < LONGEST_APPLY_MS;
  if (isApplying || (summary.time === undefined && summary.failure === undefined)) return undefined;

  const told = eventsOn<"drift.announced">(history, stream, "announced")[0]?.raw.announced ?? NOTHING;
  const { open, findings } = await track(core, stream.name);
  const opened = [...open.values()].filter(({ id }) => !(id in told.findings));
  const changed = [...open.values()].filter(
    ({ id, changes }) => id in told.findings && told.findings[id] !== changes.length,
  );
  const closed = findings.filter(({ id, end }) => end && id in told.findings);
  if (summary.status === told.status && opened.length + changed.length + closed.length === 0) return undefined;

  const announcement = await history.read(stream.name, (view): Announcement => {
    const presenter = new Presenter(view, MESSENGER);
    const show = (list: typeof findings): Announcement["opened"] => list.map((finding) => presenter.finding(finding));
    return { ...summary, opened: show(opened), changed: show(changed), closed: show(closed) };
  });
  const counts = Object.fromEntries(Array.from(open.values(), ({ id, changes }) => [id, changes.length]));
  return { announcement: stringifyJson(announcement), announced: { status: summary.status, findings: counts } };
}
