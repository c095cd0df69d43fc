import { formatTime } from "../../../model/time.ts";
import type { Sighting as Sighted, Span, Statement } from "../../../replay/replayer.ts";
import type { StackView } from "../../history/stack-view.ts";
import type { DeploymentRow } from "../../history/timeline.ts";
import type { Finding, Range, Sighting } from "../schemas.ts";
import { Waivers } from "../waivers.ts";
import type { ReplayTask } from "./replay-stacks.ts";

const MAX_MESSAGE = 2000;

/** Scrubbing comes first: half a secret would not be recognised. */
export function shorten(scrubbed: string): string {
  return scrubbed.length > MAX_MESSAGE ? `${scrubbed.slice(0, MAX_MESSAGE - 1)}…` : scrubbed;
}

/** Gives a stack's intervals their times, actors and waivers, and scrubs their messages. */
export class Describer {
  /** The range ends at the present. */
  readonly reachesNow: boolean;
  readonly #waivers: Waivers;
  readonly #deployments = new Map<number, DeploymentRow | undefined>();
  readonly #end: number;

  constructor(
    private readonly view: StackView,
    private readonly range: Range,
    private readonly task: ReplayTask,
  ) {
    const { now, period } = task;
    const next = this.#deployment(range.to + 1);
    this.#end = Math.min(now, period.until ?? now, next?.time ?? now);
    this.reachesNow = !next && this.#end === now;
    this.#waivers = new Waivers(view.db, range.stack, now);
  }

  /** Undefined if it lies outside the range. */
  finding(span: Span): Finding | undefined {
    const { from, to, movedFrom, latest } = span;
    if (to < this.range.from) return undefined;
    const first = this.#deployment(from)!;
    const next = to < this.range.to ? this.#deployment(to + 1) : undefined;
    const said = this.#statement(span, first.time, next?.time);
    const isBlocking = (number: number): boolean => {
      const { time } = this.#deployment(number)!;
      const inRange = number >= this.range.from && time >= (this.task.period.since ?? time);
      return inRange && !this.#waivers.covering(said, time);
    };
    return {
      ...said,
      from,
      to,
      actor: first.actor,
      who: first.claims.who && this.#scrub(first.claims.who),
      approximate: first.approximate || next?.approximate || undefined,
      blocks: said.verdict === "fail" && said.level === "mandatory" ? span.introducedAt.filter(isBlocking) : [],
      movedFrom,
      latest: latest && { ...latest, message: this.#scrub(latest.message) },
    };
  }

  sighting(sighted: Sighted): Sighting | undefined {
    const { cause, deployment: after, since, until } = sighted;
    const { period } = this.task;
    const overlaps = since <= (period.until ?? since) && (until === undefined || until >= (period.since ?? until));
    if (after < this.range.from || !overlaps) return undefined;
    return { ...this.#statement(sighted, since, until), cause, after };
  }

  #statement(said: Statement, since: number, until: number | undefined): Omit<Sighting, "cause" | "after"> {
    const { address, deposed, verdict, chain } = said;
    const { name: policy, severity, level } = this.task.entrants[said.policy]!.facts;
    const end = Math.max(since, until ?? this.#end);
    return {
      policy,
      stack: this.range.stack,
      address,
      deposed,
      verdict,
      message: this.#scrub(said.message),
      chain,
      severity,
      level,
      waiver: this.#waivers.covering({ policy, address, verdict }, since, end),
      since: formatTime(since),
      until: until === undefined ? undefined : formatTime(end),
      open: until === undefined,
      seconds: (end - since) / 1000,
    };
  }

  #scrub(text: string): string {
    return shorten(this.view.redactor.text(text));
  }

  #deployment(number: number): DeploymentRow | undefined {
    if (!this.#deployments.has(number)) this.#deployments.set(number, this.view.timeline.numbered(number));
    return this.#deployments.get(number);
  }
}
