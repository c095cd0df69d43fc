import { Problem } from "../../model/problem.ts";
import type { Invocation } from "../cli/invocation.ts";
import { askApproval } from "../record/run/approval.ts";
import type { StepProgress } from "./apply.ts";
import type { Operation } from "./change.ts";
import type { Proposal } from "./proposal.ts";
import type { RunObserver } from "./run.ts";
import { showProgress, showProposal } from "./text.ts";

/** Shows a run to the person who started it, and takes their approval and their interrupts. */
export class Terminal implements RunObserver {
  readonly interruption = new AbortController();
  gate: Proposal["gate"];
  #proposal = "";

  constructor(
    private readonly cli: Invocation,
    private readonly operation: Operation,
  ) {}

  /** Until now a signal ends the process: nothing is at stake, and a program that loops would let no handler run. */
  onDeclared(): void {
    process.on("SIGINT", this.#interrupt).on("SIGTERM", this.#interrupt);
  }

  onProgress(done: number, total: number): void {
    this.cli.progress(`Looked at ${done} of ${total}`);
  }

  onProposal(proposal: Proposal): void {
    this.gate = proposal.gate;
    this.#proposal = `${showProposal(proposal, this.operation).join("\n")}\n`;
    this.cli.progress();
    if (!this.cli.options.json) this.cli.write(this.#proposal);
  }

  onStep(step: StepProgress): void {
    this.cli.note(showProgress(step));
  }

  confirm(): Promise<boolean> {
    if (this.cli.options.json) process.stderr.write(this.#proposal);
    const question = this.operation === "refresh" ? "Write this to the state?" : "Take these steps?";
    return askApproval(question, this.interruption.signal);
  }

  release(): void {
    process.off("SIGINT", this.#interrupt).off("SIGTERM", this.#interrupt);
  }

  /** The first signal lets the steps under way finish. A second one ends the process. */
  readonly #interrupt = (): void => {
    this.release();
    this.cli.note("Stopping after the steps under way. Interrupt again to stop at once, leaving them in doubt.");
    this.interruption.abort(new Problem("unavailable", "interrupted; nothing was changed"));
  };
}
