import { setImmediate } from "node:timers/promises";

const SLICE_MS = 8;

/** Cuts long work on the main thread into slices, so that the state backend is served between them. */
export class Pacer {
  #deadline = performance.now() + SLICE_MS;

  get due(): boolean {
    return performance.now() >= this.#deadline;
  }

  /** Lets other requests run, if this slice is used up. */
  async pause(): Promise<void> {
    if (!this.due) return;
    await setImmediate();
    this.#deadline = performance.now() + SLICE_MS;
  }
}
