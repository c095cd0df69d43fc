import { Problem } from "../../../model/problem.ts";
import type { ResourceName } from "../../../model/resource.ts";
import { formatTime, type Period, type PeriodText, parsePeriod, parseTime } from "../../../model/time.ts";
import type { Core } from "../../core.ts";
import { resolvePoint } from "../../history/queries/point.ts";
import { readInSlices } from "../../history/queries/slices.ts";
import type { StackView } from "../../history/stack-view.ts";
import type { StateRow } from "../../history/timeline.ts";
import { mapInSlices, Pacer, type Sliced } from "../../pacer.ts";
import type { Listing } from "../listing.ts";
import { encrypted, type NotSearched, unrecordedAt } from "../not-searched.ts";
import { searchFollower } from "./follower.ts";
import { type Criteria, matchResources } from "./matches.ts";
import { SearchIndex } from "./search-index.ts";
import { shortlist } from "./shortlist.ts";
import { intersect, type Span } from "./spans.ts";

/** A resource, and one unbroken stretch of history in which it matched. */
export interface Found extends Omit<ResourceName, "provider"> {
  stack: string;
  /** The first and last deployment, both included. */
  from: number;
  to: number;
  since: string;
  /** When it stopped matching. Missing while it still does. */
  until?: string | undefined;
}

/** The states to search: those in force during a period, the one at a deployment or version, or else the current. */
export interface When {
  period?: Period;
  instant?: number;
  point?: string;
}

export type FindPlace = [stack: string, key: string, start: number];

export type FindRequest = Criteria & When & { after?: FindPlace | undefined };

export function parseWhen(
  text: PeriodText & { at?: string | undefined; ever?: boolean | undefined },
  now: number,
  stacks: string[],
): When {
  const { at, ever, since, until } = text;
  const isPeriod = Boolean(ever) || (since ?? until) !== undefined;
  if (at === undefined) return isPeriod ? { period: parsePeriod(text, now) } : {};
  if (isPeriod)
    throw new Problem("invalid", "ask about one moment (`at`) or a period (`ever`, `since`, `until`), not both");
  if (!/^v?\d+$/i.test(at.trim())) return { instant: parseTime(at, now) };
  if (stacks.length === 1) return { point: at };
  throw new Problem("invalid", "each stack numbers its own deployments, so give a time or name one stack");
}

export async function find(
  core: Core,
  stacks: string[],
  request: FindRequest,
): Promise<{ notSearched: NotSearched[]; found: Listing<Found> }> {
  const { candidates, opaque } = await shortlist(core, stacks, request.conditions);
  const gaps = unrecordedAt(core.history, stacks, request.instant ?? request.period?.until);
  // A deployment that does not exist is an error even if nothing could have matched in it.
  for (const stack of request.point ? stacks : opaque) {
    const count = await core.history.read(stack, (view) => countOpaque(view, windowOf(view, request)), [
      searchFollower,
    ]);
    if (count > 0) gaps.push(encrypted(stack, count));
  }
  async function* found(): Listing<Found> {
    const pacer = new Pacer();
    for (const stack of candidates) {
      if (request.after && stack < request.after[0]) continue;
      for (const entry of await readInSlices(core.history, stack, (view) => findInStack(view, request), [
        searchFollower,
      ])) {
        yield entry;
        if (pacer.due) await pacer.pause();
      }
      await pacer.pause();
    }
  }
  return { notSearched: gaps, found: found() };
}

function* findInStack(view: StackView, request: FindRequest): Sliced<{ item: Found; place: FindPlace }[]> {
  const stack = view.stream.name;
  const [window, describe] = [windowOf(view, request), spanDescriber(view)];
  const [, afterKey = "", afterStart = 0] = request.after?.[0] === stack ? request.after : [];
  const matches = yield* matchResources(view, request);
  const keys = [...matches.keys()].filter((key) => key >= afterKey).sort();
  const found = yield* mapInSlices(keys, (key) => {
    const { name, spans } = matches.get(key)!;
    const { address, deposed, type, mode } = name;
    return spans
      .filter((span) => intersect([span], [window]).length > 0 && (key > afterKey || span[0] > afterStart))
      .map((span) => ({
        item: { stack, address, deposed, type, mode, ...describe(span) },
        place: [stack, key, span[0]] as FindPlace,
      }));
  });
  return found.flat();
}

function windowOf({ timeline, stream }: StackView, { period, instant, point }: When): Span {
  const only = (state: StateRow | undefined): Span => (state ? [state.position, state.position + 1] : [0, 0]);
  if (point !== undefined) return only(resolvePoint(timeline, stream, point, 0).state);
  if (!period) return only(instant === undefined ? timeline.state() : timeline.stateAtTime(instant));
  const first = period.since === undefined ? undefined : timeline.stateAtTime(period.since - 1);
  const last = period.until === undefined ? timeline.state() : timeline.stateAtTime(period.until);
  return [first?.position ?? 1, (last?.position ?? 0) + 1];
}

function countOpaque({ db, stream }: StackView, [start, end]: Span): number {
  return new SearchIndex(db, stream).opaquePositions().filter((position) => start <= position && position < end).length;
}

function spanDescriber({ timeline }: StackView): (span: Span) => Pick<Found, "from" | "to" | "since" | "until"> {
  const last = timeline.lastDeployment()?.number ?? 0;
  const known = new Map<number, { number: number; time: string }>();
  const at = (position: number): { number: number; time: string } => {
    if (!known.has(position)) {
      const { deployment, time } = timeline.state(position)!;
      known.set(position, { number: timeline.deployment(deployment)!.number, time: formatTime(time) });
    }
    return known.get(position)!;
  };
  return ([start, end]) => {
    const [first, next] = [at(start), end === Infinity ? undefined : at(end)];
    // A match can begin and end between the writes of one deployment.
    return {
      from: first.number,
      to: next ? Math.max(first.number, next.number - 1) : last,
      since: first.time,
      until: next?.time,
    };
  };
}
