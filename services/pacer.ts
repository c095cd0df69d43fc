import { setImmediate } from "node:timers/promises";

/** A command has no requests to serve, and fewer, longer transactions cost it much less. */
const SLICES_MS = { server: 8, command: 100 };
let sliceMs = SLICES_MS.command;

export function paceForServer(): void {
  sliceMs = SLICES_MS.server;
}

/** Cuts long work on the main thread into slices, so that the state backend is served between them. */
export class Pacer {
  #deadline = performance.now() + sliceMs;

  get due(): boolean {
    return performance.now() >= this.#deadline;
  }

  /** Lets other requests run, if this slice is used up. */
  async pause(): Promise<void> {
    if (!this.due) return;
    await setImmediate();
    this.#deadline = performance.now() + sliceMs;
  }
}
