import { Problem } from "../../model/problem.ts";
import type { Launcher } from "./host.ts";
import type { Provider } from "./provider.ts";

/** Credentials in files are read once, at the start, so no process is kept for ever. */
const MAX_AGE_MS = 6 * 3_600_000;
const MAX_IDLE_MS = 70 * 60_000;

interface Slot {
  key: string;
  starting: Promise<Provider>;
  provider?: Provider;
  users: number;
  born: number;
  /** It takes no more users, and is closed when the last has left. */
  retired: boolean;
  idleTimer?: NodeJS.Timeout;
}

/** Keeps one warm provider for each configuration, and never more than `size` in all. */
export class Pool {
  /** The least recently used comes first. */
  readonly #slots = new Set<Slot>();
  #waiting: (() => void)[] = [];
  #closed = false;

  constructor(private readonly size: number) {}

  /** `work` must not ask for a second provider, since it could wait for its own place. `retire` ends this one's reuse. */
  async use<T>(launcher: Launcher, work: (provider: Provider, retire: () => void) => Promise<T>): Promise<T> {
    const slot = await this.#take(launcher);
    try {
      slot.provider = await slot.starting;
      return await work(slot.provider, () => {
        slot.retired = true;
      });
    } finally {
      slot.retired ||= !slot.provider?.alive;
      if (--slot.users === 0) this.#rest(slot);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#slots].map((slot) => this.#drop(slot)));
  }

  async #take(launcher: Launcher): Promise<Slot> {
    while (!this.#closed) {
      const slot = this.#find(launcher.key) ?? (this.#slots.size < this.size ? this.#open(launcher) : undefined);
      if (slot) {
        clearTimeout(slot.idleTimer);
        slot.users++;
        this.#slots.delete(slot);
        this.#slots.add(slot);
        return slot;
      }
      const idle = [...this.#slots].find(({ users }) => users === 0);
      await (idle ? this.#drop(idle) : new Promise<void>((resolve) => this.#waiting.push(resolve)));
    }
    throw new Problem("unavailable", "statetape is shutting down");
  }

  #find(key: string): Slot | undefined {
    const slot = [...this.#slots].find((each) => each.key === key && !each.retired);
    if (!slot || (slot.provider?.alive !== false && performance.now() - slot.born < MAX_AGE_MS)) return slot;
    slot.retired = true;
    if (slot.users === 0) this.#drop(slot);
    return undefined;
  }

  #open({ key, start }: Launcher): Slot {
    return { key, starting: start(), users: 0, born: performance.now(), retired: false };
  }

  #rest(slot: Slot): void {
    if (slot.retired) this.#drop(slot);
    else slot.idleTimer = setTimeout(() => this.#drop(slot), MAX_IDLE_MS).unref();
    this.#wake();
  }

  /** Its place is free only once its process has gone. */
  async #drop(slot: Slot): Promise<void> {
    slot.retired = true;
    clearTimeout(slot.idleTimer);
    await (await slot.starting.catch(() => undefined))?.close();
    this.#slots.delete(slot);
    this.#wake();
  }

  #wake(): void {
    const waiting = this.#waiting;
    this.#waiting = [];
    for (const resolve of waiting) resolve();
  }
}
