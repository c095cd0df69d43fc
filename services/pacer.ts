import { setImmediate } from "node:timers/promises";

/** With no requests to keep going, fewer and longer transactions cost much less. */
const SLICES_MS = { withRequests: 8, alone: 100 };
let sliceMs = SLICES_MS.alone;

export function paceForRequests(): void {
  sliceMs = SLICES_MS.withRequests;
}

/** Work that yields wherever it can be interrupted. */
export type Sliced<T> = Generator<void, T>;

export function* mapInSlices<T, U>(items: Iterable<T>, change: (item: T) => U): Sliced<U[]> {
  const changed: U[] = [];
  for (const item of items) {
    changed.push(change(item));
    yield;
  }
  return changed;
}

export function withoutPause<T>(steps: Sliced<T>): T {
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

/** Cuts long work on the main thread into slices, so that the state backend is served between them. */
export class Pacer {
  #deadline = performance.now() + sliceMs;

  get due(): boolean {
    return performance.now() >= this.#deadline;
  }

  /** Takes steps, at least one, until they end or this slice does. */
  run<T>(steps: Sliced<T>): IteratorResult<void, T> {
    for (let step = steps.next(); ; step = steps.next()) if (step.done || this.due) return step;
  }

  /** Lets other requests run, if this slice is used up. */
  async pause(): Promise<void> {
    if (!this.due) return;
    await setImmediate();
    this.#deadline = performance.now() + sliceMs;
  }
}
