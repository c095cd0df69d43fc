import { Problem } from "../model/problem.ts";
import { deploy } from "./deploy.ts";
import type { Check, Evaluator, Result } from "./evaluator.ts";
import type { Moment, Step } from "./version.ts";
import type { Changes, World } from "./world.ts";

/** What a policy said about a resource. The address is empty if it is about the whole stack. */
export interface Statement {
  policy: number;
  address: string;
  deposed?: string | undefined;
  verdict: Result["verdict"];
  message: string;
  chain: string[];
}

/** The same verdict at one address, from one deployment to another, both included. */
export interface Span extends Statement {
  from: number;
  to: number;
  /** The deployments that brought it or added to it. */
  introducedAt: number[];
  /** It carries on a span that a move ended. */
  movedFrom?: string | undefined;
  /** What was said at `to`, if that differs. */
  latest?: Pick<Statement, "message" | "chain"> | undefined;
}

/** A failure that no deployment's state shows. It began after `deployment`. */
export interface Sighting extends Statement {
  cause: "drift" | "time";
  deployment: number;
  since: number;
  until?: number | undefined;
}

const MAX_SPANS = 200_000;

export const OPAQUE_MESSAGE = "cannot evaluate: the state is encrypted";

export function statementOf(policy: number, { messages, ...result }: Result): Statement {
  return { policy, ...result, message: messages.join("; ") };
}

/** Turns the results of an evaluator, as it goes through a history, into intervals. */
export class Replayer {
  readonly #spans: Span[] = [];
  readonly #sightings: Sighting[] = [];
  readonly #open = new Map<Check, Span>();
  readonly #sighted = new Map<Check, Sighting>();
  /** Checks whose result may differ from their open span. */
  #unsettled = new Set<Check>();
  #opaque: Span[] = [];
  #last = 0;

  constructor(private readonly evaluator: Evaluator) {}

  deployment({ deployment, time }: Moment, changes: (world: World) => Changes): void {
    const { touched, introduced } = deploy(this.evaluator, time, changes);
    for (const check of this.#unsettled) touched.add(check);
    [this.#unsettled, this.#opaque, this.#last] = [new Set(), [], deployment];
    for (const check of touched) {
      const span = this.#record(check);
      if (introduced.has(check)) span?.introducedAt.push(deployment);
    }
  }

  /** A deployment that left a state which nobody can read. No policy can say anything about it. */
  opaqueDeployment(deployment: number, changes: Changes): void {
    if (changes.steps.length > 0) {
      this.evaluator.world.begin(0);
      this.evaluator.world.apply(changes);
    }
    for (const [check, span] of this.#open) {
      span.to = this.#last;
      this.#unsettled.add(check);
    }
    this.#open.clear();
    this.#last = deployment;
    if (this.#opaque.length === 0) {
      const said = { address: "", verdict: "unknown", message: OPAQUE_MESSAGE } as const;
      const range = { from: deployment, to: deployment };
      this.#opaque = this.evaluator.matched.map((_, policy) => ({
        policy,
        ...said,
        ...range,
        chain: [],
        introducedAt: [],
      }));
      if (this.evaluator.share.index === 0) this.#spans.push(...this.#opaque);
    }
    for (const span of this.#opaque) span.to = deployment;
  }

  /** What a drift check saw after the last deployment. */
  drift(since: number, until: number | undefined, steps: (world: World) => Step[]): void {
    const { world } = this.evaluator;
    world.begin(since);
    this.#evaluate();
    world.suppose(steps(world), () => this.#sight({ cause: "drift", since, until }));
  }

  /** Ends the history. With `now`, it first looks for what has come to fail only because time has passed. */
  finish(now?: number): { spans: Span[]; sightings: Sighting[] } {
    if (now !== undefined) {
      this.#evaluate();
      this.evaluator.world.setTime(now);
      this.#sight({ cause: "time", since: now });
    }
    // A policy that was stopped after the last deployment has no later one at which to be reported.
    for (const check of this.#unsettled) if (!check.subject) this.#record(check);
    for (const span of this.#open.values()) span.to = this.#last;
    return { spans: this.#spans, sightings: this.#sightings };
  }

  #evaluate(): Map<Check, Result | undefined> {
    const changed = this.evaluator.evaluate();
    for (const check of changed.keys()) this.#unsettled.add(check);
    return changed;
  }

  #sight(when: Pick<Sighting, "cause" | "since" | "until">): void {
    for (const [check, before] of this.#evaluate()) {
      if (this.#opaque.length > 0 || check.result?.verdict !== "fail" || before?.verdict === "fail") continue;
      const earlier = this.#sighted.get(check);
      if (earlier?.cause === when.cause && earlier.until === when.since) earlier.until = when.until;
      else {
        const sighting = { ...statementOf(check.policy, check.result), ...when, deployment: this.#last };
        this.#sighted.set(check, sighting);
        this.#sightings.push(sighting);
      }
    }
  }

  /** Carries on, ends or begins the check's span. */
  #record(check: Check): Span | undefined {
    const old = this.#open.get(check);
    const said = check.result && statementOf(check.policy, check.result);
    const continues = old && old.verdict === said?.verdict;
    if (continues && old.address === said.address) {
      const same = old.message === said.message && old.chain.join() === said.chain.join();
      old.latest = same ? undefined : { message: said.message, chain: said.chain };
      return old;
    }
    if (old) old.to = this.#last - 1;
    this.#open.delete(check);
    if (!said) return undefined;
    const movedFrom = continues ? old.address : undefined;
    const span: Span = { ...said, from: this.#last, to: this.#last, introducedAt: [], movedFrom };
    this.#open.set(check, span);
    if (this.#spans.push(span) > MAX_SPANS) {
      throw new Problem("too-large", `a stack has more than ${MAX_SPANS} findings; replay fewer policies at once`);
    }
    return span;
  }
}
