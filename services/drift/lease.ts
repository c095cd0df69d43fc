// A scheduled check claims its tick in the log, so that a check that never ended can be told from one under way.
import { hostname } from "node:os";
import type { LoggedEvent } from "../../model/events.ts";
import { NODE } from "../cluster/node.ts";
import type { Core } from "../core.ts";
import type { Stream } from "../log/store.ts";
import { isRunning } from "../running.ts";
import { eventsOn } from "./stored-events.ts";

export const ABANDONED = "a scheduled check was cut off before it ended";

export type Lease = LoggedEvent<"drift.started"> & { done: boolean };

/** The stacks whose lease this process holds. */
export const heldLeases = (): Set<string> => new Set();

export function lastLease({ history }: Core, stream: Stream): Lease | undefined {
  return eventsOn<"drift.started">(history, stream, "started")[0];
}

/** On this host the holder can be looked for. One elsewhere has until it leaves the cluster, or its deadline. */
export function isAbandoned(core: Core, stream: Stream, { done, data: { holder, until } }: Lease): boolean {
  if (done) return false;
  if (holder === NODE) return !core.use(heldLeases).has(stream.name);
  if (core.log.transport.hasLeft(holder)) return true;
  const [host, pid] = holder.split(" ");
  return until <= core.now() || (host === hostname() && !isRunning(Number(pid)));
}
