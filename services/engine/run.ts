// One run of the engine: register, refresh, diff, gate, apply.

import { withoutSuspects } from "../../model/drift/classify.ts";
import type { Claims } from "../../model/events.ts";
import type { PlanCounts } from "../../model/plan.ts";
import { equal, member } from "../../model/value.ts";
import type { Client } from "../api/client.ts";
import type { Host } from "../providers/host.ts";
import { Applier, type StepProgress } from "./apply.ts";
import type { Doubt, Operation, Preview } from "./change.ts";
import { type Doubts, refusalFor, weighDoubts } from "./doubts.ts";
import { LateGate } from "./late-gate.ts";
import { type Order, orderSteps } from "./order.ts";
import { hasDrifted, planFile } from "./plan-file.ts";
import { evaluateOutputs, preview } from "./preview.ts";
import { buildGraph, type Graph } from "./program/graph.ts";
import type { Program } from "./program/program.ts";
import { Providers } from "./providers.ts";
import type { Review } from "./server/schemas.ts";
import { type Ending, type Report, Session } from "./session.ts";
import { Settlement } from "./settle.ts";
import { StateFile } from "./state-file.ts";

export interface RunRequest {
  operation: Operation;
  stack: string;
  program: Program;
  host: Host;
  /** Promises, so that they can be prepared while providers start. */
  client: Promise<Client>;
  claims: Promise<Claims>;
  /** Whether a plan is applied without anyone being asked. */
  automatic: boolean;
  refresh?: boolean | undefined;
  /** Addresses of interrupted creations that a person has looked into. */
  settle?: string[] | undefined;
  /** Goes on even if so much has disappeared that the credentials are in question. */
  acceptMissing?: boolean | undefined;
  /** False leaves no deployment when the gate blocks the run. */
  recordBlocked?: boolean | undefined;
  signal: AbortSignal;
  observer?: RunObserver | undefined;
}

export interface RunObserver {
  onProgress(done: number, total: number): void;
  onProposal(proposal: Proposal): void;
  onStep(step: StepProgress): void;
  confirm(): Promise<boolean>;
}

/** What a run would do. It holds no secret. */
export interface Proposal extends Review {
  changes: PlanCounts;
  /** The addresses of which only the state's notes change: options, dependencies, data sources. */
  bookkeeping: string[];
  /** The names of the outputs that change. */
  changedOutputs: string[];
  /** Steps that an interrupted run began. One that creates may have left an object outside the state. */
  interrupted: (Doubt & { settled: boolean })[];
  hasWork: boolean;
}

export interface RunResult extends Proposal {
  status: "previewed" | "unchanged" | "declined" | "refused" | Ending["outcome"];
  errors: string[];
  deployment?: number | undefined;
}

type Outcome = Pick<RunResult, "status" | "errors">;

export async function runEngine(request: RunRequest): Promise<RunResult> {
  const { operation, stack, program, host } = request;
  const providers = new Providers(host, "eager");
  try {
    const [graph, client, claims] = await Promise.all([
      buildGraph(program, stack, providers),
      request.client,
      request.claims,
    ]);
    const session = new Session(client, stack);
    const opened = await session.open(operation, claims);
    let result: RunResult;
    try {
      result = await new Run(request, session, graph, providers, new StateFile(opened.state)).take(opened.doubts);
    } catch (error) {
      // The first failure says more than a failure to close after it.
      if (operation !== "preview") await session.close({ outcome: "failed", errors: [] }).catch(() => {});
      throw error;
    }
    return operation === "preview" ? result : { ...result, ...(await session.close(endingOf(result))) };
  } finally {
    await providers.close();
  }
}

function endingOf({ status, errors }: Outcome): Ending {
  const outcome = status === "succeeded" || status === "failed" || status === "interrupted" ? status : "blocked";
  return { outcome, errors: errors.slice(0, 100).map((error) => error.slice(0, 2000)) };
}

export interface Planned {
  preview: Preview;
  order: Order;
  settlement: Settlement;
  doubts: Doubts;
  file: Buffer;
  proposal: Proposal;
}

class Run {
  constructor(
    private readonly request: RunRequest,
    private readonly session: Session,
    private readonly graph: Graph,
    private readonly providers: Providers,
    private readonly state: StateFile,
  ) {}

  async take(doubts: Doubt[]): Promise<RunResult> {
    const planned = await this.#plan(doubts);
    this.request.observer?.onProposal(planned.proposal);
    const outcome = await this.#proceed(planned);
    return { ...planned.proposal, ...outcome };
  }

  async #plan(known: Doubt[]): Promise<Planned> {
    const { graph, providers, state } = this;
    const { operation, refresh = true, settle = [], signal, observer } = this.request;
    const onProgress = (done: number, total: number): void => observer?.onProgress(done, total);
    const found = await preview({ operation, graph, state, providers, doubts: known, refresh, signal, onProgress });
    const [order, settlement] = [orderSteps(found.changes), new Settlement(found)];
    const doubts = weighDoubts(known, found.changes, settle);
    const file = planFile(found, order.createsFirst);
    const review = await this.session.review(file);
    const count = (action: string): number => review.steps.filter((step) => step.action === action).length;
    const bookkeeping = settlement.bookkeeping();
    const names = new Set([...Object.keys(state.outputs), ...Object.keys(found.outputs)]);
    const differs = (name: string): boolean =>
      ["value", "sensitive"].some(
        (part) =>
          !equal(
            member(member(state.outputs, name), part) ?? false,
            member(member(found.outputs, name), part) ?? false,
          ),
      );
    const changedOutputs = [...names].filter(
      (name) => differs(name) || Object.hasOwn(state.outputs, name) !== Object.hasOwn(found.outputs, name),
    );
    const work = [
      review.steps,
      bookkeeping,
      changedOutputs,
      doubts.settled,
      operation === "refresh" ? found.changes.filter(hasDrifted) : [],
    ];
    const proposal = {
      ...review,
      changes: { create: count("create"), update: count("update"), delete: count("delete"), replace: count("replace") },
      bookkeeping,
      changedOutputs,
      interrupted: known.map((doubt) => ({ ...doubt, settled: doubts.settled.includes(doubt) })),
      hasWork: work.some((list) => list.length > 0),
    };
    return { preview: found, order, settlement, doubts, file, proposal };
  }

  async #proceed(planned: Planned): Promise<Outcome> {
    const { operation, automatic, observer, claims, signal, recordBlocked = true } = this.request;
    const { proposal, file } = planned;
    const isBlocked = proposal.gate?.status === "blocked";
    if (operation === "preview") return { status: isBlocked ? "blocked" : "previewed", errors: [] };
    const refusals = [...refusalFor(planned.doubts.blocking), ...this.#suspicion(planned.preview)];
    if (refusals.length > 0) return { status: "refused", errors: refusals };
    if (!proposal.hasWork) return { status: "unchanged", errors: [] };
    if (isBlocked && !recordBlocked) return { status: "blocked", errors: [] };

    await this.session.record({ kind: "start", source: "engine", claims: { ...(await claims), operation } });
    await this.session.record({ kind: "plan" }, file);
    if (isBlocked) return { status: "blocked", errors: [] };
    const approved = automatic || (await observer!.confirm());
    await this.session.record({
      kind: "approval",
      approved,
      method: automatic ? "automatic" : "asked",
      who: (await claims).who,
    });
    if (!approved) return { status: signal.aborted ? "interrupted" : "declined", errors: [] };
    return this.#apply(planned);
  }

  /** Wrong credentials look just like an emptied account, and going on would forget or duplicate everything. */
  #suspicion({ changes }: Preview): string[] {
    const read = this.request.acceptMissing ? [] : changes.filter(({ upgraded }) => upgraded);
    const stored = read.map(({ name }) => ({ ...name, attributes: {}, dependencies: [], sensitive: [] }));
    const readings = stored
      .filter((_, index) => !read[index]!.prior || read[index]!.importing)
      .map((gone) => ({ stored: gone }));
    const { suspects } = withoutSuspects({ stored, readings, unchecked: [] });
    return suspects.map(({ note }) => `${note}. If they really are gone, run again with --accept-missing`);
  }

  async #apply(planned: Planned): Promise<Outcome> {
    const { state, providers, session } = this;
    const { operation, host, observer } = this.request;
    const { preview, order, settlement, doubts } = planned;
    const halt = new AbortController();
    const signal = AbortSignal.any([this.request.signal, halt.signal]);
    const gate = new LateGate(session, planned, halt);
    const report = async (content: Report): Promise<void> => {
      for (const edit of content.edits ?? []) state.edit(edit);
      await session.report(content).catch((error) => {
        halt.abort();
        throw error;
      });
    };
    const imports = preview.changes.filter(({ importing }) => importing);
    await report({
      settled: doubts.settled.map(({ address, deposed, action }) => ({ address, deposed, action })),
      edits: settlement.edits(),
      results: imports.map(({ name }) => ({ address: name.address, action: "import", outcome: "succeeded" })),
    });

    const onStep = (step: StepProgress): void => observer?.onStep(step);
    const parallel = host.limits.parallelCalls;
    const applier = new Applier({
      preview,
      order,
      settlement,
      state,
      providers,
      parallel,
      signal,
      report,
      askGate: () => gate.ask(),
      onStep,
    });
    if (!(await applier.run())) {
      const status = gate.hasBlocked ? "blocked" : this.request.signal.aborted ? "interrupted" : "failed";
      return { status, errors: applier.errors };
    }
    const outputs = operation === "up" ? evaluateOutputs(this.graph, applier.scope) : preview.outputs;
    if (!equal(outputs, state.outputs)) await report({ edits: [{ outputs }] });
    return { status: "succeeded", errors: [] };
  }
}
