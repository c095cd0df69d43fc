import { batched } from "./batcher.ts";
import { planFile } from "./plan-file.ts";
import type { Planned } from "./run.ts";
import type { Session } from "./session.ts";

/** Asks the policies again before each step, for as long as any verdict is unknown. */
export class LateGate {
  hasBlocked = false;
  #asked: Buffer;

  constructor(
    private readonly session: Session,
    private readonly planned: Planned,
    private readonly halt: AbortController,
  ) {
    this.#asked = planned.file;
  }

  readonly ask = batched<void>(async () => {
    const { preview, order, proposal } = this.planned;
    if (this.hasBlocked || !proposal.gate?.findings.some(({ verdict }) => verdict === "unknown")) return;
    const file = planFile(preview, order.createsFirst);
    if (file.equals(this.#asked)) return;
    proposal.gate = (await this.session.review(file)).gate;
    this.#asked = file;
    this.hasBlocked = proposal.gate?.status === "blocked";
    if (this.hasBlocked) this.halt.abort();
  });
}
