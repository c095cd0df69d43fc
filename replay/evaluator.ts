import { terraformType } from "../model/bridge/bridge.ts";
import { answer } from "./answer.ts";
import { Cells } from "./cells.ts";
import { sameItems } from "./collections.ts";
import type { Runnable } from "./description.ts";
import { matchesGlob } from "./glob.ts";
import type { Guest, Handle, Outcome, Query, Ran, Selection } from "./protocol.ts";
import type { Version } from "./version.ts";
import { World } from "./world.ts";

/** What a policy says about a resource that does not pass. */
export interface Result extends Omit<Outcome, "stack"> {
  address: string;
  deposed?: string | undefined;
}

/** One policy applied to one resource. */
export interface Check {
  readonly policy: number;
  result: Result | undefined;
  subject: { handle: Handle; version: Version } | undefined;
  reads: number[];
}

/** Runs policies, and says where in their sources a stack trace lies. */
export interface Runner extends Guest {
  locate(policy: Runnable, stack: string | undefined): string | undefined;
}

/** Thrown by a runner when the check at `index` in its batch passes a cap. That runner cannot be used again. */
export class Stopped extends Error {
  constructor(
    reason: string,
    readonly index: number,
    readonly trace: string | undefined,
  ) {
    super(reason);
  }
}

/** A policy that was stopped. An evaluator that is told of it gives `result` for the policy, from that round on. */
export class Halt extends Error {
  constructor(
    readonly policy: number,
    readonly round: number,
    readonly result: Result,
  ) {
    super(result.messages[0]);
  }
}

/** Checks are independent, so several evaluators can each take a share of one stack's resources. */
export interface Share {
  index: number;
  of: number;
}

export const WHOLE: Share = { index: 0, of: 1 };

/** A batch shares one deadline, so it grows only while its checks are quick. */
const [MAX_BATCH, QUICK_MS] = [64, 25];

/** Keeps the result of every check in step with a world, by running only the checks whose reads have changed. */
export class Evaluator {
  readonly #cells = new Cells<Check>();
  readonly world = new World(this.#cells);
  /** For each policy, the resources that it has checked. */
  readonly matched: Set<number>[];
  readonly #checks: Map<number, Check>[];
  readonly #applicable = new Map<string, boolean[]>();
  #dirty = new Set<Check>();
  #before = new Map<Check, Result | undefined>();
  #unsent = { changed: [] as string[], dropped: [] as number[] };
  #batchSize = 1;
  #round = 0;

  constructor(
    private readonly policies: Runnable[],
    private readonly runner: Runner,
    private readonly halts: readonly Halt[] = [],
    readonly share: Share = WHOLE,
  ) {
    this.matched = policies.map(() => new Set());
    this.#checks = policies.map(() => new Map());
    const selections = policies.map(({ bundle, name, config }): Selection => ({ bundle, name, config }));
    runner.start(JSON.stringify(selections), (text) => {
      const query: Query = JSON.parse(text);
      const cell = this.#cells.create(() => answer(this.world, query));
      return `[${cell.id},${cell.text}]`;
    });
  }

  /** Gives each check whose result has changed since the last call, with the result that it had. */
  evaluate(): Map<Check, Result | undefined> {
    this.#round++;
    this.#before = new Map();
    for (const halt of this.halts) if (halt.round === this.#round) this.#halt(halt);
    for (const identity of this.world.renamed) this.#enrol(identity);
    this.world.renamed.clear();
    for (const cell of this.#cells.refresh()) {
      this.#unsent.changed.push(`[${cell.id},${cell.text}]`);
      for (const check of cell.readers) this.#dirty.add(check);
    }
    const dirty = [...this.#dirty];
    this.#dirty = new Set();
    for (let done = 0; done < dirty.length; ) done += this.#run(dirty.slice(done, done + this.#batchSize));
    for (const id of this.#cells.sweep()) this.#unsent.dropped.push(id);
    return this.#before;
  }

  /** Every check that does not pass. */
  results(): Check[] {
    return this.#checks.flatMap((checks) => [...checks.values()].filter((check) => check.result));
  }

  /** Starts `matched` again from the resources that are there now. */
  recount(): void {
    for (const [policy, checks] of this.#checks.entries()) {
      this.matched[policy] = new Set([...checks].flatMap(([identity, { subject }]) => (subject ? identity : [])));
    }
  }

  /** Begins, redirects or ends the checks of a resource that came, went or moved. */
  #enrol(identity: number): void {
    if (identity % this.share.of !== this.share.index) return;
    const { current, previous } = this.world;
    const layer = current.versions.has(identity) ? current : previous;
    const version = layer.versions.get(identity);
    const applicable = version ? this.#applicableTo(version) : [];
    for (const [policy, checks] of this.#checks.entries()) {
      let check = checks.get(identity);
      if (version && applicable[policy] && (layer === current || this.policies[policy]!.removed)) {
        if (check?.subject?.handle === layer.handle(identity) && check.subject.version.name === version.name) continue;
        check ??= { policy, result: undefined, subject: undefined, reads: [] };
        this.#subscribe(check, []);
        check.subject = { handle: layer.handle(identity), version };
        checks.set(identity, check);
        this.matched[policy]!.add(identity);
        this.#dirty.add(check);
      } else if (check) {
        this.#settle(check, [], undefined);
        checks.delete(identity);
      }
    }
  }

  #applicableTo({ kind, name }: Version): boolean[] {
    const key = `${name.mode} ${name.type}`;
    const matches = (type: string): boolean =>
      type.includes("*")
        ? (name.mode === "managed" || (name.mode === "data" && type.startsWith("data."))) &&
          (matchesGlob(type, kind) || (name.mode === "managed" && matchesGlob(type, name.type)))
        : terraformType(type) === kind;
    const isHalted = (index: number): boolean =>
      this.halts.some(({ policy, round }) => policy === index && round <= this.#round);
    const found = this.#applicable.get(key) ?? this.policies.map(({ types }, i) => !isHalted(i) && types.some(matches));
    this.#applicable.set(key, found);
    return found;
  }

  #halt({ policy, result }: Halt): void {
    const checks = this.#checks[policy]!;
    for (const check of checks.values()) this.#settle(check, [], undefined);
    checks.clear();
    this.#applicable.clear();
    // No resource has the identity 0.
    checks.set(0, { policy, result: undefined, subject: undefined, reads: [] });
    this.#settle(checks.get(0)!, [], result);
  }

  #run(checks: Check[]): number {
    const { changed, dropped } = this.#unsent;
    this.#unsent = { changed: [], dropped: [] };
    const list = checks.map(
      ({ policy, subject, reads }) => `${policy},${subject!.handle},${Math.min(1, reads.length)}`,
    );
    const start = performance.now();
    let results: Ran[];
    try {
      results = JSON.parse(this.runner.run(`{"changed":[${changed}],"dropped":[${dropped}],"checks":[${list}]}`));
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
      const check = checks[error.index] ?? checks[0]!;
      const messages = [`${error.message}, so the policy was stopped`];
      const result = this.#resultOf(check, { verdict: "error", messages, chain: [], stack: error.trace });
      throw new Halt(check.policy, this.#round, result);
    }
    this.#batchSize = performance.now() - start < QUICK_MS ? Math.min(MAX_BATCH, this.#batchSize * 2) : 1;
    for (const [index, check] of checks.entries()) {
      const [reads, outcome] = results[index]!;
      this.#settle(check, reads, outcome && this.#resultOf(check, outcome));
    }
    return checks.length;
  }

  #resultOf({ policy, subject }: Check, { verdict, messages, chain, stack }: Outcome): Result {
    const { address, deposed } = subject!.version.name;
    const place = verdict === "error" ? this.runner.locate(this.policies[policy]!, stack) : undefined;
    return {
      address,
      deposed,
      verdict,
      messages: place ? messages.map((message) => `${place}: ${message}`) : messages,
      chain: [address, ...chain.filter((link) => link !== address)],
    };
  }

  #subscribe(check: Check, reads: number[]): void {
    this.#cells.subscribe(check, check.reads, reads);
    check.reads = reads;
  }

  #settle(check: Check, reads: number[] | null, result: Result | undefined): void {
    if (reads) this.#subscribe(check, reads);
    if (sameResult(check.result, result)) return;
    this.#before.set(check, check.result);
    check.result = result;
  }
}

function sameResult(a: Result | undefined, b: Result | undefined): boolean {
  if (!a || !b) return a === b;
  return (
    a.verdict === b.verdict &&
    a.deposed === b.deposed &&
    sameItems(a.messages, b.messages) &&
    sameItems(a.chain, b.chain)
  );
}
