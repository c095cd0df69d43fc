import type { LoggedEvent } from "../../../model/events.ts";
import { Problem } from "../../../model/problem.ts";
import { formatTime, isInPeriod, type Period, type PeriodText, viewPeriod } from "../../../model/time.ts";
import type { Caller } from "../../access/caller.ts";
import { matchesStack } from "../../access/stack-name.ts";
import type { Core } from "../../core.ts";
import { findingsIn } from "../../drift/queries.ts";
import type { FindingView } from "../../drift/schemas.ts";
import { type EventView, viewEvents } from "../../history/queries/events.ts";
import { SYSTEM } from "../../log/commit.ts";
import type { Store, Stream } from "../../log/store.ts";
import { Pacer } from "../../pacer.ts";
import { signCheckpoint } from "./checkpoint.ts";
import type { Checkpoint } from "./checkpoint-format.ts";
import type { KeyPair } from "./signing.ts";

const MAX_EVENTS = 200_000;
const BATCH = 500;

/** Which events each part of the evidence holds. An event goes in the first that takes it. */
const SECTIONS = {
  approvals: /^deployment\.(?:approved|declined)$/,
  deployments: /^(?:deployment\.|resource\.applied$|state\.written$|plan\.recorded$)/,
  policyResults: /^policy\./,
  waivers: /^waiver\./,
  driftChecks: /^drift\.(?:checked|accepted|ignored|unignored)$/,
  access: /^(?:state\.(?:read|refused)|lock\.released)$/,
};

export type Section = keyof typeof SECTIONS;

export interface Evidence extends PeriodText, Record<Section, EventView[]> {
  format: "statetape-evidence-1";
  stack: string;
  time: string;
  requestedBy: string;
  /** Worked out from the logged checks and plans, oldest first. */
  driftFindings: FindingView[];
  /** The log that it was read from. */
  checkpoint: Checkpoint;
}

/** Reads the events from the log itself rather than its projections, which no hash protects. */
export async function gatherEvidence(
  core: Core,
  stack: string,
  request: Period & { caller: Caller; key: KeyPair },
): Promise<Evidence> {
  const { history } = core;
  await core.log.transport.catchUp(stack);
  const { stream, timeline, redactor } = await history.read(stack, ({ stream, timeline, redactor }) => ({
    stream,
    timeline,
    redactor,
  }));
  const system = history.store.stream(SYSTEM)!;
  const checkpoint = await signCheckpoint(core, [system, stream], request.key);
  const fleetWaivers = covering(
    stack,
    await select(history.store, system, (event) => isWaiver(event) && mayBeInForce(event, request)),
  );
  const events = [...fleetWaivers, ...(await eventsOfPeriod(history.store, stream, request))];

  const sections = Object.fromEntries(Object.keys(SECTIONS).map((name) => [name, []])) as unknown as Record<
    Section,
    EventView[]
  >;
  for (let [start, pacer] = [0, new Pacer()]; start < events.length; start += BATCH) {
    for (const event of viewEvents(events.slice(start, start + BATCH), timeline, redactor))
      sections[sectionOf(event)!].push(event);
    await pacer.pause();
  }
  const { caller } = request;
  return {
    format: "statetape-evidence-1",
    stack,
    ...viewPeriod(request),
    time: formatTime(core.now()),
    requestedBy: caller.name,
    checkpoint,
    ...sections,
    driftFindings: (await findingsIn({ core, caller, stack }, request)).reverse(),
  };
}

/** A deployment that reaches into the period is given whole. */
async function eventsOfPeriod(store: Store, stream: Stream, period: Period): Promise<LoggedEvent[]> {
  const marks = await select(
    store,
    stream,
    (event) => sectionOf(event) === "deployments" && isInPeriod(event.time, period),
  );
  const deployments = new Set(marks.flatMap((event) => event.deployment ?? []));
  return select(store, stream, (event) => {
    if (!sectionOf(event) || (event.type === "lock.released" && !event.data.forced)) return false;
    return isInPeriod(event.time, period) || deployments.has(event.deployment!) || mayBeInForce(event, period);
  });
}

/** A waiver or an ignore rule from before the period can still apply in it. */
function mayBeInForce(event: LoggedEvent, { until }: Period): boolean {
  return (
    (isWaiver(event) || event.type === "drift.ignored" || event.type === "drift.unignored") &&
    isInPeriod(event.time, { until })
  );
}

function isWaiver(event: LoggedEvent): event is LoggedEvent<"waiver.granted" | "waiver.revoked"> {
  return sectionOf(event) === "waivers";
}

/** The fleet's waivers for other stacks are none of this reader's business. */
function covering(stack: string, events: LoggedEvent[]): LoggedEvent[] {
  const grants = events.filter((event) => event.type === "waiver.granted");
  const ids = new Set(grants.filter(({ data }) => matchesStack(data.stack, stack)).map(({ data }) => data.id));
  return events.filter((event) => isWaiver(event) && ids.has(event.data.id));
}

function sectionOf({ type, data }: { type: string; data: unknown }): Section | undefined {
  if (type === "plan.recorded" && (data as { refreshOnly: boolean }).refreshOnly) return "driftChecks";
  return (Object.keys(SECTIONS) as Section[]).find((section) => SECTIONS[section].test(type));
}

async function select(store: Store, stream: Stream, isWanted: (event: LoggedEvent) => boolean): Promise<LoggedEvent[]> {
  const [events, pacer] = [[] as LoggedEvent[], new Pacer()];
  for (const event of store.events(stream)) {
    if (isWanted(event) && events.push(event) > MAX_EVENTS) {
      throw new Problem("too-large", `the evidence would hold more than ${MAX_EVENTS} events; choose a shorter period`);
    }
    if (pacer.due) await pacer.pause();
  }
  return events;
}
