// One run of the engine: register, refresh, diff, gate, apply.
import type { Claims } from "../../model/events.ts";
import { equal } from "../../model/value.ts";
import type { Client } from "../api/client.ts";
import { untilAborted } from "../providers/deadline.ts";
import type { Host } from "../providers/host.ts";
import type { EntryOf } from "../record/run/entry.ts";
import { Applier, type StepProgress } from "./apply.ts";
import type { Change, Doubt, Operation } from "./change.ts";
import { LateGate } from "./late-gate.ts";
import { hasDrifted } from "./plan-file.ts";
import { evaluateOutputs, preview } from "./preview.ts";
import { buildGraph, type Graph } from "./program/graph.ts";
import type { Program } from "./program/program.ts";
import { type Assurances, type Prepared, type Proposal, prepare } from "./proposal.ts";
import { Providers } from "./providers.ts";
import { type Ending, type Report, Session } from "./session.ts";
import { StateFile } from "./state-file.ts";

export interface RunRequest extends Assurances {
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
  /** False leaves no deployment when the gate blocks the run. */
  recordBlocked?: boolean | undefined;
  signal: AbortSignal;
  observer?: RunObserver | undefined;
}

export interface RunObserver {
  /** The program has returned, and the lock is about to be taken. */
  onDeclared(): void;
  onProgress(done: number, total: number): void;
  onProposal(proposal: Proposal): void;
  onStep(step: StepProgress): void;
  confirm(): Promise<boolean>;
}

export interface RunResult extends Proposal {
  status: "previewed" | "unchanged" | "declined" | "refused" | Ending["outcome"];
  errors: string[];
  deployment?: number | undefined;
}

type Outcome = Pick<RunResult, "status" | "errors" | "gate">;

export async function runEngine(request: RunRequest): Promise<RunResult> {
  const { operation, stack, program, host, signal, observer } = request;
  const providers = new Providers(host, "eager");
  try {
    const [graph, client, claims] = await Promise.all([
      untilAborted(buildGraph(program, stack, providers), signal),
      request.client,
      request.claims,
    ]);
    observer?.onDeclared();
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

class Run {
  constructor(
    private readonly request: RunRequest,
    private readonly session: Session,
    private readonly graph: Graph,
    private readonly providers: Providers,
    private readonly state: StateFile,
  ) {}

  async take(doubts: Doubt[]): Promise<RunResult> {
    const { graph, providers, state, request } = this;
    const { operation, refresh = true, acceptMissing = false, signal, observer } = request;
    const onProgress = (done: number, total: number): void => observer?.onProgress(done, total);
    const found = await preview({
      operation,
      graph,
      state,
      providers,
      doubts,
      refresh,
      acceptMissing,
      signal,
      onProgress,
    });
    graph.checkComplete();
    const prepared = prepare(found, state, doubts, request);
    const proposal = await this.#propose(prepared);
    observer?.onProposal(proposal);
    return { ...proposal, ...(await this.#proceed(prepared, proposal)) };
  }

  /** Starts the deployment if there is to be one, so that the gate's verdict is logged in it. */
  async #propose({ preview, file, summary, refusals }: Prepared): Promise<Proposal> {
    const { session } = this;
    const { operation, claims, recordBlocked = true } = this.request;
    const deploys = operation !== "preview" && summary.hasWork && refusals.length === 0;
    if (!deploys || !recordBlocked) {
      const review = await session.review(file, "never");
      if (!deploys || review.gate?.status === "blocked") return { ...summary, ...review };
    }
    await session.record({ kind: "start", source: "engine", claims: { ...(await claims), operation } });
    await session.record({ kind: "steps", steps: quietRefreshes(preview.changes) });
    await session.record({ kind: "plan" }, file);
    return { ...summary, ...(await session.review(file, "always")) };
  }

  async #proceed(prepared: Prepared, { gate, hasWork }: Proposal): Promise<Outcome> {
    const { operation, automatic, observer, claims, signal } = this.request;
    const isBlocked = gate?.status === "blocked";
    if (operation === "preview") return { status: isBlocked ? "blocked" : "previewed", errors: [] };
    if (prepared.refusals.length > 0) return { status: "refused", errors: prepared.refusals };
    if (isBlocked || !hasWork) return { status: isBlocked ? "blocked" : "unchanged", errors: [] };
    const approved = automatic || (await observer!.confirm());
    const method = automatic ? "automatic" : "asked";
    await this.session.record({ kind: "approval", approved, method, who: (await claims).who });
    if (!approved) return { status: signal.aborted ? "interrupted" : "declined", errors: [] };
    const lateGate = new LateGate(this.session, prepared, gate);
    return { ...(await this.#apply(prepared, lateGate)), gate: lateGate.verdict };
  }

  async #apply(prepared: Prepared, gate: LateGate): Promise<Outcome> {
    const { state, providers, session } = this;
    const { operation, host, observer, signal } = this.request;
    const halt = new AbortController();
    const report = async (content: Report): Promise<void> => {
      for (const edit of content.edits ?? []) state.edit(edit);
      await session.report(content).catch((error) => {
        halt.abort();
        throw error;
      });
    };
    const applier = new Applier({
      ...{ ...prepared, state, providers, report },
      parallel: host.limits.parallelCalls,
      signal: AbortSignal.any([signal, halt.signal]),
      beforeStep: async () => {
        this.graph.checkComplete();
        await gate.ask();
        if (gate.hasBlocked) halt.abort();
      },
      onStep: (step) => observer?.onStep(step),
    });
    await report(firstReport(prepared));
    if (!(await applier.run())) {
      const status = gate.hasBlocked ? "blocked" : signal.aborted ? "interrupted" : "failed";
      return { status, errors: applier.errors };
    }
    const outputs = operation === "up" ? evaluateOutputs(this.graph, applier.scope) : prepared.preview.outputs;
    if (!equal(outputs, state.outputs)) await report({ edits: [{ outputs }] });
    return { status: "succeeded", errors: [] };
  }
}

/** The plan shows only the refreshes that found something. */
function quietRefreshes(changes: Change[]): EntryOf<"steps">["steps"] {
  return changes
    .filter((change) => change.refreshed && !hasDrifted(change))
    .map(({ name: { address, deposed } }) => ({
      type: "resource.refreshed",
      address,
      data: { evidence: "stream", deposed },
    }));
}

function firstReport({ preview, settlement, doubts }: Prepared): Report {
  const imports = preview.changes.filter(({ importing }) => importing);
  return {
    settled: doubts.settled.map(({ address, deposed, action }) => ({ address, deposed, action })),
    edits: settlement.edits(),
    results: imports.map(({ name }) => ({ address: name.address, action: "import", outcome: "succeeded" })),
  };
}
