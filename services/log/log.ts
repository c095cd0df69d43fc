import { Problem } from "../../model/problem.ts";
import { NO_PARENT } from "./commit.ts";
import { Draft } from "./draft.ts";
import { StreamKey } from "./sealing.ts";
import type { Store, Stream } from "./store.ts";
import type { Transport } from "./transport.ts";

const MAX_ATTEMPTS = 100;

/** The one way to append. */
export class Log {
  readonly #turns = new Map<string, Promise<unknown>>();

  constructor(
    readonly store: Store,
    readonly transport: Transport,
    readonly clock: () => number,
  ) {}

  /**
   * Calls `decide` on the stream as it stands, and appends the events that it adds as one durable commit.
   * If another writer gets there first, `decide` runs again: it must have no effect but on the draft.
   */
  write<T>(stream: string, actor: string, decide: (draft: Draft) => T | Promise<T>): Promise<T> {
    const result = (this.#turns.get(stream) ?? Promise.resolve()).then(() => this.#attempt(stream, actor, decide));
    const release = (): void => void (this.#turns.get(stream) === turn && this.#turns.delete(stream));
    const turn = result.then(release, release);
    this.#turns.set(stream, turn);
    return result;
  }

  /** Waits for the writes under way. */
  async close(): Promise<void> {
    await Promise.all(this.#turns.values());
    await this.transport.close();
  }

  async #attempt<T>(name: string, actor: string, decide: (draft: Draft) => T | Promise<T>): Promise<T> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const stream = this.store.stream(name) ?? { id: 0, name, version: 0, head: NO_PARENT, key: new StreamKey(name) };
      const draft = new Draft(stream, actor, this.clock());
      const decision = (async () => decide(draft))();
      const appends = await decision.then(
        () => draft.events.length > 0,
        () => false,
      );
      // An append proves that the decision rested on the stream's head. A refusal, or doing nothing, has to check.
      const stands = appends
        ? await this.transport.append(draft.seal(this.store.masterKey))
        : await this.#isHead(stream);
      if (stands) return decision;
    }
    throw new Problem("unavailable", `too many writers are racing for ${name}; try again`);
  }

  async #isHead({ name, version }: Stream): Promise<boolean> {
    await this.transport.catchUp(name);
    return (this.store.head(name)?.version ?? 0) === version;
  }
}
