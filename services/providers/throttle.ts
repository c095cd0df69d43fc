import { setTimeout } from "node:timers/promises";
import { ProviderError } from "./provider.ts";

const THROTTLED = /throttl|rate ?(?:limit|exceeded)|too ?many ?requests|RequestLimitExceeded|SlowDown|\b429\b/i;
const ATTEMPTS = 5;
const FIRST_PAUSE_MS = 500;

/** Bounds the calls to one provider, and holds all of its reads back when the cloud says that there are too many. */
export class Throttle {
  readonly #waiting: (() => void)[] = [];
  #free: number;
  #pausedUntil = 0;

  constructor(
    parallel: number,
    private readonly firstPauseMs = FIRST_PAUSE_MS,
  ) {
    this.#free = parallel;
  }

  async once<T>(call: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await call();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#free++;
    }
  }

  /** For a call that changes nothing, and so can be repeated. */
  retrying<T>(call: () => Promise<T>): Promise<T> {
    return this.once(async () => {
      for (let attempt = 1; ; attempt++) {
        const pause = this.#pausedUntil - performance.now();
        if (pause > 0) await setTimeout(pause * (1 + Math.random() / 2));
        try {
          return await call();
        } catch (error) {
          if (attempt === ATTEMPTS || !(error instanceof ProviderError && THROTTLED.test(error.message))) throw error;
          this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + this.firstPauseMs * 2 ** (attempt - 1));
        }
      }
    });
  }
}
