import { resolve } from "node:path";
import type { Stop } from "./area.ts";
import { allAreas, allFolds } from "./areas.ts";
import { clusterSettings } from "./cluster/area.ts";
import { openTransport } from "./cluster/open.ts";
import { Config } from "./config.ts";
import { History } from "./history/history.ts";
import { SYSTEM } from "./log/commit.ts";
import { type Database, FORMAT, openDatabase } from "./log/database.ts";
import { Log } from "./log/log.ts";
import { loadMasterKey } from "./log/master-key.ts";
import { describeFailure, logLine } from "./server-log.ts";

export interface CoreOptions {
  /** The data folder. */
  data: string;
  /** The configuration file. */
  config?: string | undefined;
  env?: NodeJS.ProcessEnv;
  clock?: () => number;
  /** Moves an embedded log into the configured cluster, which is otherwise refused. */
  joining?: boolean;
}

/** The actor of what statetape does by itself. No token can have this name. */
export const SELF = "system:statetape";

/** One open data folder, and everything that works on it. */
export class Core {
  /** Aborted when shutdown begins, so that feeds and other endless work can end. */
  readonly stopping = new AbortController();
  readonly #services = new Map<unknown, unknown>();
  readonly #stops: Stop[] = [];
  readonly #pending = new Set<Promise<unknown>>();

  private constructor(
    readonly folder: string,
    readonly config: Config,
    readonly history: History,
    readonly log: Log,
    readonly env: NodeJS.ProcessEnv,
    /** Each is called when this node takes over work from another, which may have missed some. */
    readonly takeovers: Set<() => void>,
  ) {}

  static async open({ data, config: file, env = process.env, clock = Date.now, joining }: CoreOptions): Promise<Core> {
    const config = await Config.load(file, allAreas());
    const folder = resolve(data);
    const db = openDatabase(folder);
    try {
      const { kafka } = config.get(clusterSettings);
      const history = new History(db, loadMasterKey(db, folder, env, { generate: !kafka }), allFolds());
      history.upgrade();
      const takeovers = new Set<() => void>();
      const transport = await openTransport({ store: history.store, config, env, takeovers, joining });
      const log = new Log(history.store, transport, clock);
      const core = new Core(folder, config, history, log, env, takeovers);
      if (!history.store.head(SYSTEM)) await core.#begin();
      return core;
    } catch (error) {
      db.$client.close();
      throw error;
    }
  }

  get db(): Database {
    return this.history.db;
  }

  now(): number {
    return this.log.clock();
  }

  /**
   * Whether the scheduled work with this key (a stack's name, say) falls to this node. It can change at any moment,
   * and two nodes can briefly both think so: claim the work in the log before doing it.
   */
  owns(key: string): boolean {
    return this.log.transport.owns(key);
  }

  /** The one instance of a service (a pool, a cache) that `create` makes for this core. */
  use<T>(create: (core: Core) => T): T {
    if (!this.#services.has(create)) this.#services.set(create, create(this));
    return this.#services.get(create) as T;
  }

  onClose(stop: Stop): void {
    this.#stops.push(stop);
  }

  /** Work that nobody awaits. Its failure is logged, and `close` waits for it. */
  background(what: string, work: Promise<unknown>): void {
    const watched = work
      .catch((error) => logLine(`${what} failed: ${describeFailure(error)}`))
      .finally(() => this.#pending.delete(watched));
    this.#pending.add(watched);
  }

  async startJobs(): Promise<void> {
    await this.log.transport.shareWork();
    for (const job of allAreas().flatMap((area) => area.jobs ?? [])) this.onClose(await job(this));
  }

  async close(): Promise<void> {
    this.stopping.abort();
    // Work in the background can start a service, which then has to be stopped too.
    while (this.#stops.length > 0 || this.#pending.size > 0) {
      for (let stop = this.#stops.pop(); stop; stop = this.#stops.pop()) await stop();
      await Promise.all(this.#pending);
    }
    await this.log.close();
    this.db.$client.close();
  }

  async #begin(): Promise<void> {
    try {
      await this.log.write(SYSTEM, SELF, (draft) => {
        if (draft.stream.version === 0) draft.add({ type: "log.created", data: { format: FORMAT } });
      });
    } catch (error) {
      await this.log.close();
      throw error;
    }
  }
}
