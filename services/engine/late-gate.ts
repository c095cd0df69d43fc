import { batched } from "./batcher.ts";
import { planFile } from "./plan-file.ts";
import type { Prepared } from "./proposal.ts";
import type { Review } from "./server/schemas.ts";
import type { Session } from "./session.ts";

/** Asks the policies again before each step, for as long as any verdict is unknown. */
export class LateGate {
  #asked: Buffer;

  constructor(
    private readonly session: Session,
    private readonly prepared: Prepared,
    /** The latest. */
    public verdict: Review["gate"],
  ) {
    this.#asked = prepared.file;
  }

  get hasBlocked(): boolean {
    return this.verdict?.status === "blocked";
  }

  readonly ask = batched<void>(async () => {
    if (this.verdict?.status !== "unknown") return;
    const file = planFile(this.prepared.preview, this.prepared.order.createsFirst);
    if (file.equals(this.#asked)) return;
    this.verdict = (await this.session.review(file, "settled")).gate;
    this.#asked = file;
  });
}
