import { eq } from "drizzle-orm";
import type { LoggedEvent } from "../../model/events.ts";
import { Problem } from "../../model/problem.ts";
import { SYSTEM } from "../log/commit.ts";
import { type Database, reading, writing } from "../log/database.ts";
import { Documents } from "../log/documents.ts";
import { readSetting, writeSetting } from "../log/settings.ts";
import { Store, type Stream } from "../log/store.ts";
import { Pacer } from "../pacer.ts";
import { Following } from "./following.ts";
import type { Follower, Projection, StreamTable } from "./projection.ts";
import { revisionsFollower } from "./revisions-follower.ts";
import { Redactors } from "./secrets.ts";
import { Snapshots } from "./snapshots.ts";
import { StackView } from "./stack-view.ts";
import { progress } from "./tables.ts";
import { Timeline } from "./timeline.ts";

export interface Folds {
  projections: Projection[];
  /** Each runs after those before it. */
  followers: Follower[];
}

/** The projections of the log in one database, and the way in to query them. */
export class History {
  readonly store: Store;
  readonly documents: Documents;
  readonly snapshots: Snapshots;
  readonly redactors: Redactors;
  /** Called for each commit that this process folds, inside its transaction: only note that there is work. */
  readonly listeners = new Set<(stream: Stream, events: LoggedEvent[]) => void>();
  readonly following = new Following(this);

  constructor(
    readonly db: Database,
    masterKey: Buffer,
    readonly folds: Folds,
  ) {
    this.store = new Store(db, masterKey, (stream, events) => {
      for (const event of events) this.#fold(stream, event);
      for (const listener of this.listeners) listener(stream, events);
    });
    this.documents = new Documents(this.store);
    this.snapshots = new Snapshots(this.documents);
    this.redactors = new Redactors(db);
  }

  stackNames(): string[] {
    return this.store.streamNames().filter((name) => name !== SYSTEM);
  }

  stack(name: string): Stream {
    const stream = name === SYSTEM ? undefined : this.store.stream(name);
    if (!stream) throw new Problem("not-found", `there is no stack named ${name}; \`statetape stacks\` lists them`);
    return stream;
  }

  timeline(stream: Stream): Timeline {
    return new Timeline(this.db, stream);
  }

  /**
   * Runs a query on one consistent view of a stack, once its revisions and secrets (and the rows of `followers`) are
   * complete. `ask` is synchronous, so on the main thread it must be short.
   */
  async read<T>(name: string, ask: (view: StackView) => T, followers: Follower[] = []): Promise<T> {
    const needed = [revisionsFollower, ...followers];
    for (const pacer = new Pacer(); ; await pacer.pause()) {
      const answer = reading(this.db, () => {
        const stream = this.stack(name);
        const behind = needed.find((follower) => this.following.isBehind(stream, follower));
        return behind ? { behind } : { value: ask(new StackView(this, stream)) };
      });
      if (!answer.behind) return answer.value;
      this.following.advance(name, answer.behind, pacer);
    }
  }

  /** Brings every follower of a stack up to date. */
  async settle(name: string): Promise<void> {
    await this.read(name, () => {}, this.folds.followers);
  }

  /** Makes the followers that have reached `position` start again, because the timeline has changed there. */
  restartFollowers(stream: Stream, position: number): void {
    for (const follower of this.folds.followers) {
      if (this.following.restart(stream, follower, position)) this.#clear(stream, follower.tables);
    }
  }

  /** Folds one stream again from the log alone. Readers see the old rows until the new ones are whole. */
  refold(name: string): void {
    writing(this.db, () => {
      const stream = this.store.stream(name)!;
      this.#clearAll(stream);
      for (const event of this.store.events(stream)) this.#fold(stream, event);
    });
  }

  async rebuild(): Promise<{ streams: number }> {
    const names = this.store.streamNames();
    for (const name of names) {
      this.refold(name);
      if (name !== SYSTEM) await this.settle(name);
    }
    return { streams: names.length };
  }

  /** Refolds every stream if the projections were made by other code. A crash leaves them to be refolded again. */
  upgrade(): void {
    const { projections, followers } = this.folds;
    const versions = [...projections, ...followers].map((fold) => `${fold.name}@${fold.version}`).join();
    if (readSetting(this.db, "projections") === versions) return;
    for (const name of this.store.streamNames()) this.refold(name);
    writeSetting(this.db, "projections", versions);
  }

  /** Destroys a stack's key, and deletes all that was derived from it. Its sealed commits stay, and still verify. */
  erase(name: string): void {
    writing(this.db, () => {
      const stream = this.stack(name);
      this.#clearAll(stream);
      this.store.destroyKey(stream);
    });
    this.snapshots.clear();
  }

  tables(): StreamTable[] {
    return [progress, ...[...this.folds.projections, ...this.folds.followers].flatMap((fold) => fold.tables)];
  }

  #fold(stream: Stream, event: LoggedEvent): void {
    for (const projection of this.folds.projections) projection.fold(this, stream, event);
  }

  #clearAll(stream: Stream): void {
    this.restartFollowers(stream, 0);
    this.#clear(stream, [...this.tables(), ...this.folds.projections.flatMap((fold) => fold.caches ?? [])]);
  }

  #clear(stream: Stream, tables: StreamTable[]): void {
    for (const table of tables) this.db.delete(table).where(eq(table.stream, stream.id)).run();
  }
}
