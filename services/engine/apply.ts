import { randomBytes } from "node:crypto";
import { Problem } from "../../model/problem.ts";
import { keyOf } from "../../model/resource.ts";
import type { Applied, Instance } from "../providers/provider.ts";
import { Throttle } from "../providers/throttle.ts";
import type { Change, Decision, Preview } from "./change.ts";
import { decide } from "./decide.ts";
import type { Order, Task } from "./order.ts";
import { scopeOf } from "./preview.ts";
import type { Scope } from "./program/evaluate.ts";
import type { Providers } from "./providers.ts";
import type { Report } from "./session.ts";
import type { Settlement } from "./settle.ts";
import type { Edit, StateFile } from "./state-file.ts";
import { withValues } from "./stored.ts";

export interface StepProgress {
  address: string;
  action: string;
  status: "started" | "succeeded" | "failed";
}

export interface ApplyRequest {
  preview: Preview;
  order: Order;
  settlement: Settlement;
  state: StateFile;
  providers: Providers;
  parallel: number;
  /** No step starts once it has aborted. */
  signal: AbortSignal;
  /** Resolves when the report is durable. */
  report(report: Report): Promise<void>;
  /** It throws to fail the step, or aborts `signal` to stop the run. */
  beforeStep(): Promise<void>;
  onStep(step: StepProgress): void;
}

/** Takes a preview's steps. One that fails stops only those that depend on it. */
export class Applier {
  readonly errors: string[] = [];
  readonly scope: Scope;
  readonly #slots: Throttle;
  /** The keys that replaced objects have while they wait to be deleted. */
  readonly #deposed = new Map<Change, string>();

  constructor(private readonly request: ApplyRequest) {
    const declared = request.preview.changes.filter(({ declaration }) => declaration);
    this.scope = scopeOf(new Map(declared.map((change) => [change.name.address, change])));
    this.#slots = new Throttle(request.parallel);
  }

  /** Whether every step was taken. */
  async run(): Promise<boolean> {
    const outcomes = new Map<Task, Promise<boolean>>();
    for (const task of this.request.order.tasks) {
      const needs = Promise.all(Array.from(task.needs, (need) => outcomes.get(need)!));
      const isIdle = task.kind === "barrier" || task.change.action === "no-op";
      const take = (): Promise<boolean> => this.#slots.once(() => this.#attempt(task));
      outcomes.set(
        task,
        needs.then((done) => done.every(Boolean) && (isIdle || take())),
      );
    }
    return (await Promise.all(outcomes.values())).every(Boolean);
  }

  async #attempt({ kind, change }: Task): Promise<boolean> {
    const { signal, providers } = this.request;
    try {
      signal.throwIfAborted();
      await (kind === "make" ? this.#make(change) : this.#remove(change));
      return true;
    } catch (error) {
      if (signal.aborted && error === signal.reason) return false;
      // Other steps are under way, and their results have to be saved whatever went wrong here.
      const problem = error instanceof Problem ? error : new Problem("damaged", String(error));
      this.errors.push(`${keyOf(change.name)}: ${providers.scrubber.scrub(problem).message}`);
      return false;
    }
  }

  async #make(change: Change): Promise<void> {
    const { provider, name } = change;
    const wasImporting = change.importing;
    const { action, planned, config, effective } = await this.#decideAgain(change);
    if (action === "read") return this.#keep(change, { attributes: await provider.readData(name.type, config) });
    if (change.importing && !wasImporting) await this.#keep(change, change.prior!, "import");
    if (action === "no-op") return this.#keep(change, change.prior!);
    await this.#pass();
    const prior = action === "update" ? change.prior : undefined;
    await this.#step(name, prior ? "update" : "create", {
      call: () => provider.apply(name.type, prior, { planned, config: effective }),
      edits: ({ instance, error }) => {
        if (!instance) return error ? [] : noResult();
        change.result = instance;
        const object = withValues(
          this.request.settlement.declared(change),
          change.schema,
          instance,
          change.decision!.marks,
        );
        if (error && !prior) object.instance.status = "tainted";
        return [...(prior ? [] : this.#depose(change)), { put: object }];
      },
    });
  }

  async #remove(change: Change): Promise<void> {
    const { provider, declaration, prior } = change;
    const makesWay = declaration !== undefined && !this.request.order.createsFirst.has(change);
    if (makesWay) await this.#decideAgain(change);
    // What looked like a replacement while an input was unknown can turn out to be less.
    if (declaration && change.decision!.action !== "replace") return;
    const name = { ...change.name, deposed: this.#deposed.get(change) ?? change.name.deposed };
    const forget: Edit[] = [{ remove: keyOf(name) }];
    await this.#pass();
    change.removed = makesWay;
    if (change.action === "forget" || declaration?.retain) return this.#finish(name, "forget", "succeeded", forget);
    await this.#step(name, "delete", {
      call: () => provider.apply(name.type, prior),
      edits: ({ error }) => (error ? [] : forget),
    });
  }

  /** Plans again, now that more inputs are known. It may do less than was previewed, never more. */
  async #decideAgain(change: Change): Promise<Decision> {
    const decision = await decide(change, this.scope, this.request.providers.scrubber);
    if (decision.action === "replace" && change.action !== "replace")
      throw new Problem(
        "conflict",
        `it now has to be replaced (${decision.reason}), which was not previewed; run again`,
      );
    change.decision = decision;
    return decision;
  }

  async #pass(): Promise<void> {
    await this.request.beforeStep();
    this.request.signal.throwIfAborted();
  }

  /** If `call` throws, the intent is left without a result, and the next run reports it. */
  async #step(
    name: Change["name"],
    action: string,
    work: { call(): Promise<Applied>; edits(applied: Applied): Edit[] },
  ): Promise<void> {
    const { report, onStep } = this.request;
    await report({ intents: [{ address: name.address, deposed: name.deposed, action }] });
    onStep({ address: keyOf(name), action, status: "started" });
    let applied: Applied;
    try {
      applied = await work.call();
      await this.#finish(name, action, applied.error ? "failed" : "succeeded", work.edits(applied));
    } catch (error) {
      onStep({ address: keyOf(name), action, status: "failed" });
      throw error instanceof Problem
        ? new Problem(error.kind, `${error.message}; the ${action} may or may not have happened`)
        : error;
    }
    if (applied.error) throw applied.error;
  }

  async #finish(
    { address, deposed }: Change["name"],
    action: string,
    outcome: "succeeded" | "failed",
    edits: Edit[],
  ): Promise<void> {
    await this.request.report({ results: [{ address, deposed, action, outcome }], edits });
    this.request.onStep({ address: keyOf({ address, deposed }), action, status: outcome });
  }

  /** Saves values that no step had to make. */
  async #keep(change: Change, values: Instance, action?: "import"): Promise<void> {
    const edits = [
      { put: withValues(this.request.settlement.declared(change), change.schema, values, change.decision!.marks) },
    ];
    if (action) return this.#finish(change.name, action, "succeeded", edits);
    change.result = values;
    await this.request.report({ edits });
  }

  #depose(change: Change): Edit[] {
    const old = this.request.state.objects.get(change.name.address);
    if (!old) return [];
    const deposed = randomBytes(4).toString("hex");
    this.#deposed.set(change, deposed);
    return [{ put: { block: old.block, instance: { ...old.instance, deposed } } }];
  }
}

function noResult(): never {
  throw new Problem("unavailable", "the provider returned no object and no error");
}
