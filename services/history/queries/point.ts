import { Problem } from "../../../model/problem.ts";
import { formatTime, parseTime } from "../../../model/time.ts";
import type { Stream } from "../../log/store.ts";
import type { StateRow, Timeline } from "../timeline.ts";

/** A moment in a stack's history. */
export interface Point {
  /** Missing before the stack's first state. */
  state: StateRow | undefined;
  deployment: number;
  /** The instant that a time was read as. */
  instant?: number;
}

export interface PointView {
  deployment: number;
  /** The event that wrote the state, and when. */
  version?: number | undefined;
  time?: string | undefined;
  instant?: string | undefined;
}

/** `at` is a deployment's number (0 is before the first), `v` and an event's version, or a time. Missing means now. */
export function resolvePoint(timeline: Timeline, stream: Stream, at: string | undefined, now: number): Point {
  const text = at?.trim();
  const missing = (what: string): never => {
    throw new Problem("not-found", `${stream.name} ${what}`);
  };
  const of = (state: StateRow): Point => ({ state, deployment: timeline.deployment(state.deployment)!.number });

  if (text === undefined) return of(timeline.state() ?? missing("has no state yet"));
  if (/^\d+$/.test(text)) {
    if (Number(text) === 0) return { state: undefined, deployment: 0 };
    const row =
      timeline.numbered(Number(text)) ??
      missing(`has no deployment ${text}; its last is ${timeline.lastDeployment()?.number ?? 0}`);
    return { state: timeline.state(row.position), deployment: row.number };
  }
  if (/^v\d+$/i.test(text)) {
    const version = Number(text.slice(1));
    if (version > stream.version) missing(`has no event ${text}; its last is v${stream.version}`);
    return of(timeline.stateAtVersion(version) ?? missing(`had no state yet at ${text}`));
  }
  const instant = parseTime(text, now);
  return {
    ...of(timeline.stateAtTime(instant) ?? missing(`had no recorded state at ${formatTime(instant)}`)),
    instant,
  };
}

export function viewPoint({ state, deployment, instant }: Point): PointView {
  return {
    deployment,
    version: state?.version,
    time: state && formatTime(state.time),
    instant: instant === undefined ? undefined : formatTime(instant),
  };
}
