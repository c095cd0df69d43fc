import { setImmediate } from "node:timers/promises";

/** A command has no requests to serve, and fewer, longer transactions cost it much less. */
const SLICES_MS = { server: 8, command: 100 };
let sliceMs = SLICES_MS.command;

export function paceForServer(): void {
  sliceMs = SLICES_MS.server;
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
