// `statetape run`: plan, record, gate, approve, apply, record.
import { hostname } from "node:os";
import type { Claims } from "../../../model/events.ts";
import { Problem } from "../../../model/problem.ts";
import type { StepEvent } from "../../../model/transcript.ts";
import type { Client, Reply } from "../../api/client.ts";
import type { GateResult } from "../../gate/schemas.ts";
import { askApproval } from "./approval.ts";
import { gatherClaims } from "./claims.ts";
import type { EntryOf } from "./entry.ts";
import { flushSpools } from "./flush.ts";
import type { Gate } from "./gate.ts";
import { deadline, encodeEntry, sendEntry, whyUnsent } from "./journal.ts";
import { Outbox } from "./outbox.ts";
import { statusOfSignal } from "./processes.ts";
import type { Spool } from "./spool.ts";
import type { Ended, Planned, Tool } from "./tool.ts";

const BLOCKED_STATUS = 2;
const MAX_ERRORS = 20;

export interface RunOptions {
  tool: Tool;
  spool: Spool;
  interruption: AbortSignal;
  /** These take the place of those that are found. */
  claims: Claims;
  /** Called once the tool is planning, so that loading statetape costs no time. */
  connect(): Promise<{ client: Client; gate: Gate }>;
  print(text: string): void;
  warn(message: string): void;
}

export interface RunResult {
  stack: string;
  /** Missing if it only planned. */
  deployment?: number;
  outcome: EntryOf<"finish">["outcome"];
  /** The exit status. */
  status: number;
  gate?: GateResult | undefined;
  /** The folder that holds what the server has not got. */
  spooled?: string | undefined;
}

type End = Ended & Pick<RunResult, "outcome">;

export async function recordRun(options: RunOptions): Promise<RunResult> {
  const { tool, spool, warn } = options;
  const time = Date.now();
  // Even if the server cannot be reached, the tool is left to end by itself, so that it gives up its lock.
  const [planning, preparing] = await Promise.allSettled([tool.plan(), prepare(options)]);
  if (planning.status === "rejected") throw planning.reason;
  if (preparing.status === "rejected") throw preparing.reason;
  const [planned, { client, gate, found }] = [planning.value, preparing.value];
  const claims = {
    ...found,
    ...(tool.operation && { operation: tool.operation }),
    ...(planned.tool && { tool: planned.tool }),
    ...options.claims,
  };
  const run = new Run(options, client, gate, planned);
  if (!tool.approval) return run.planOnly(claims);

  const state = planned.file && !tool.backend ? await tool.readState() : undefined;
  const elsewhere = planned.file !== undefined && !tool.backend;
  const start = encodeEntry({ kind: "start", source: "run", time, claims, elsewhere }, state);
  await sendEntry(client, spool.name, start, deadline(start.length)).catch(refuseToApply);
  const { deployment, spoolKey, resources } = await run.look().catch(refuseToApply);
  if (elsewhere && !state && resources > 0)
    warn(`${spool.name.stack} has resources, but there is no state here; check the stack's name and the workspace`);
  return { ...(await run.deploy(new Outbox(client, spool, spoolKey, warn))), deployment };
}

async function prepare({
  tool,
  spool,
  connect,
  warn,
}: RunOptions): Promise<{ client: Client; gate: Gate; found: Claims }> {
  const [found, { client, gate }] = await Promise.all([gatherClaims(tool.folder), connect()]);
  const { unsent } = await flushSpools(client, spool.destination, warn);
  for (const { stack, folder, reason } of unsent) warn(`an earlier run of ${stack} is still in ${folder}: ${reason}`);
  return { client, gate, found };
}

/** Without the server there is no gate, so a run that cannot start does not go on. */
function refuseToApply(error: unknown): never {
  throw new Problem(error instanceof Problem ? error.kind : "unavailable", `nothing was applied: ${whyUnsent(error)}`);
}

/** A run whose planning is over. */
class Run {
  #verdict: GateResult | undefined;

  constructor(
    private readonly options: RunOptions,
    private readonly client: Client,
    private readonly gate: Gate,
    private readonly planned: Planned,
  ) {}

  look(): Promise<Reply<"GET /stacks/{stack}/runs/{run}">> {
    return this.client.call("GET /stacks/{stack}/runs/{run}", { params: this.options.spool.name, signal: deadline() });
  }

  async planOnly(claims: Claims): Promise<RunResult> {
    const { name } = this.options.spool;
    const { file, status } = this.planned;
    if (!file) return { stack: name.stack, status, outcome: this.#failure() };
    await sendEntry(this.client, name, encodeEntry({ kind: "plan", claims }, file), deadline(file.length));
    const gate = await this.gate(file);
    if (gate.status === "blocked") return { stack: name.stack, status: BLOCKED_STATUS, outcome: "blocked", gate };
    return { stack: name.stack, status, outcome: "succeeded", gate };
  }

  async deploy(outbox: Outbox): Promise<RunResult> {
    const { spool } = this.options;
    const failed = (error: unknown): End => {
      const errors = [whyUnsent(error)];
      if (!this.options.interruption.aborted) this.options.warn(`the run has stopped: ${errors[0]}`);
      return this.#interrupted() ?? { outcome: "failed", status: 1, errors };
    };
    const { outcome, status, errors } = await this.#proceed(outbox).catch(failed);
    const distinct = [...new Set(errors)].slice(0, MAX_ERRORS).map((text) => text.slice(0, 2000));
    outbox.add({ kind: "finish", time: Date.now(), outcome, errors: distinct.length > 0 ? distinct : undefined });
    const spooled = (await outbox.close()) ? undefined : spool.folder;
    return { stack: spool.name.stack, outcome, status, gate: this.#verdict, spooled };
  }

  async #proceed(outbox: Outbox): Promise<End> {
    const { file, steps = [], status, errors } = this.planned;
    if (!file) return { outcome: this.#failure(), status, errors };
    outbox.add({ kind: "plan" }, file);
    for (const step of steps) outbox.addStep(step);
    const stop = this.#interrupted() ?? (await this.#passGate(outbox, file)) ?? (await this.#getApproval(outbox));
    if (stop) return stop;
    const { backend } = this.options.tool;
    if (backend) {
      outbox.add({ kind: "applying", host: hostname(), locks: backend.locks });
      await outbox.sent();
    }
    return this.#interrupted() ?? this.#apply(outbox);
  }

  async #passGate(outbox: Outbox, file: Buffer): Promise<End | undefined> {
    // The gate logs its verdict, which belongs after the plan.
    await outbox.sent();
    const verdict = await this.gate(file, this.options.spool.name.run);
    this.#verdict = verdict;
    if (verdict.status !== "blocked") return undefined;
    const errors = verdict.findings.filter(({ blocks }) => blocks).map(({ policy }) => `blocked by ${policy}`);
    return { outcome: "blocked", status: BLOCKED_STATUS, errors };
  }

  async #getApproval(outbox: Outbox): Promise<End | undefined> {
    const { tool, interruption, print, warn } = this.options;
    const method = tool.approval!;
    // The tools do not ask about a plan that changes nothing.
    if (method === "asked" && !this.planned.hasChanges) return undefined;
    if (method === "asked" && tool.canAsk === false)
      throw new Problem(
        "invalid",
        "the plan needs approval, and input is turned off; add -auto-approve, or --yes for Pulumi",
      );
    const approved = method !== "asked" || (await askApproval(tool.question, interruption, print));
    if (interruption.aborted) return this.#interrupted();
    outbox.add({ kind: "approval", time: Date.now(), approved, method });
    if (approved) return undefined;
    warn("the plan was not approved, and nothing was applied");
    return { outcome: "blocked", status: 1, errors: ["the plan was not approved"] };
  }

  async #apply(outbox: Outbox): Promise<End> {
    const { tool } = this.options;
    const unfinished = new Map<string, StepEvent>();
    let hasBegun = false;
    const { status, errors, transcript } = await tool.apply((step) => {
      if (!hasBegun && tool.backend) outbox.add({ kind: "began" });
      hasBegun = true;
      const key = `${step.type} ${step.data.action} ${step.address}`;
      if (step.data.outcome === "started") unfinished.set(key, step);
      else {
        unfinished.delete(key);
        outbox.addStep(step);
      }
    });
    const time = Date.now();
    for (const step of unfinished.values()) outbox.addStep(step);
    if (transcript?.length) outbox.add({ kind: "transcript", time }, transcript);
    // A tool that met a lock or a stale plan has changed nothing, and the state that is there now is someone else's.
    const unread = status === 0 || hasBegun ? await this.#addState(outbox, time) : [];
    return { outcome: status === 0 ? "succeeded" : this.#failure(status), status, errors: [...errors, ...unread] };
  }

  async #addState(outbox: Outbox, time: number): Promise<string[]> {
    const { tool, warn } = this.options;
    try {
      // The backend can be another statetape than the one that is recording.
      if (tool.backend && (await this.look().catch(() => ({ served: true }))).served) return [];
      const state = await tool.readState();
      if (state) outbox.add({ kind: "state", time }, state);
      return [];
    } catch (error) {
      warn(`the final state is not recorded: ${whyUnsent(error)}`);
      return ["the final state could not be read"];
    }
  }

  #failure(status = this.planned.status): End["outcome"] {
    return this.options.interruption.aborted || (status > 128 && status < 160) ? "interrupted" : "failed";
  }

  #interrupted(): End | undefined {
    const { aborted, reason } = this.options.interruption;
    return aborted ? { outcome: "interrupted", status: statusOfSignal(reason), errors: [] } : undefined;
  }
}
