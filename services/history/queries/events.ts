import type { LoggedEvent } from "../../../model/events.ts";
import type { Redactor } from "../../../model/secrets/redactor.ts";
import { formatTime, isInPeriod, type Period } from "../../../model/time.ts";
import { isObject, mapMembers, type Value } from "../../../model/value.ts";
import { Pacer } from "../../pacer.ts";
import type { History } from "../history.ts";
import type { Timeline } from "../timeline.ts";
import { isUnder, matchesAddress } from "./names.ts";
import { numericCursor, type Page, type PageRequest, toPage } from "./page.ts";
import { findDeployment } from "./stacks.ts";

export interface EventFilter extends Period {
  /** A type, or its first word: `resource.applied`, `lock`. */
  type?: string | undefined;
  address?: string | undefined;
  actor?: string | undefined;
  /** A number or an id. */
  deployment?: string | undefined;
}

export interface EventView {
  version: number;
  type: string;
  time: string;
  recordedAt: string;
  actor: string;
  deployment?: number | undefined;
  deploymentId?: string | undefined;
  address?: string | undefined;
  data: Value;
}

/** A stack's events in the order in which they were appended, read from the log itself. */
export async function listEvents(
  history: History,
  stack: string,
  request: EventFilter & PageRequest,
): Promise<Page<EventView>> {
  const { stream, timeline, redactor } = await history.read(stack, ({ stream, timeline, redactor }) => ({
    stream,
    timeline,
    redactor,
  }));
  const deployment =
    request.deployment === undefined ? undefined : findDeployment({ timeline, stream }, request.deployment);
  const from = Math.max((numericCursor(request) ?? 0) + 1, deployment?.version ?? 1);
  const found: LoggedEvent[] = [];
  const pacer = new Pacer();
  for (const event of history.store.events(stream, from)) {
    if (deployment && event.version > deployment.lastVersion) break;
    if ((!deployment || event.deployment === deployment.id) && passes(event, request)) found.push(event);
    if (found.length > request.limit) break;
    if (pacer.due) await pacer.pause();
  }
  const { items, next } = toPage(found, request, (event) => event.version);
  return { items: viewEvents(items, timeline, redactor), next };
}

function passes(event: LoggedEvent, filter: EventFilter): boolean {
  const { type, address, actor = event.actor } = filter;
  return (
    hasType(event, type) &&
    matchesAddress(event.address ?? "", address) &&
    event.actor === actor &&
    isInPeriod(event.time, filter)
  );
}

export function hasType(event: { type: string }, type: string | undefined): boolean {
  return type === undefined || isUnder(event.type, type.replace(/\.\*$/, ""));
}

/** Leaves out `raw`, and scrubs secrets from the rest. */
export function viewEvents(events: LoggedEvent[], timeline: Timeline, redactor: Redactor): EventView[] {
  const ids = new Set(events.flatMap((event) => event.deployment ?? []));
  const numbers = new Map<string | undefined, number | undefined>(
    Array.from(ids, (id) => [id, timeline.deployment(id)?.number]),
  );
  const scrub = (value: Value): Value => {
    if (typeof value === "string") return redactor.text(value);
    return Array.isArray(value) ? value.map(scrub) : isObject(value) ? mapMembers(value, scrub) : value;
  };
  return events.map(({ version, type, time, recordedAt, actor, deployment, address, data }) => ({
    version,
    type,
    time: formatTime(time),
    recordedAt: formatTime(recordedAt),
    actor,
    deployment: numbers.get(deployment),
    deploymentId: deployment,
    address,
    data: scrub(data as unknown as Value),
  }));
}
