// Policies run in worker threads, so that none can stall the state backend.
import { availableParallelism } from "node:os";
import { MessageChannel, type MessagePort } from "node:worker_threads";
import { Piscina } from "piscina";
import { Problem, type ProblemKind } from "../../model/problem.ts";
import type { Core } from "../core.ts";
import { packagePath } from "../package-root.ts";
import type { Tasks } from "./policies.worker.ts";

export const LANES = Math.min(availableParallelism(), 8);

/** The sandbox stops a policy between instructions. This catches one that is stuck within a few very long ones. */
const SILENCE_MS = 30_000;
const IDLE_MS = 600_000;

export interface Envelope {
  task: keyof Tasks;
  input: unknown;
  /** A thread serves one data folder, but can start before that is open. */
  data: { folder: string; masterKey: Uint8Array };
  /** Takes the number of deployments that are done since the last message, as a sign of life. */
  port: MessagePort;
  /** The task was stuck once, so its sandbox pays for being able to stop a policy anywhere. */
  wary: boolean;
}

export type Returned = { value: unknown } | { problem: [ProblemKind, string] };

export interface RunOptions {
  signal?: AbortSignal | undefined;
  advance?: ((deployments: number) => void) | undefined;
  wary?: boolean;
}

type Threads = Piscina<Envelope, Returned>;

function startThreads(minThreads: number): Threads {
  const filename = packagePath("dist/policies.worker.js");
  // Most of what a replay allocates dies young, and a thread's default nursery is tiny.
  const resourceLimits = { maxYoungGenerationSizeMb: 48 };
  return new Piscina({ filename, minThreads, maxThreads: LANES, idleTimeout: IDLE_MS, resourceLimits });
}

export class Pool {
  constructor(
    private readonly core: Core,
    private readonly threads: Threads,
  ) {
    core.onClose(() => threads.destroy());
  }

  async run<Name extends keyof Tasks>(
    task: Name,
    input: Parameters<Tasks[Name]>[0],
    { signal, advance, wary = false }: RunOptions = {},
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    const { port1, port2: port } = new MessageChannel();
    const stuck = new AbortController();
    let watchdog: NodeJS.Timeout | undefined;
    port1.on("message", (deployments: number) => {
      watchdog = watchdog?.refresh() ?? setTimeout(() => stuck.abort(), SILENCE_MS);
      advance?.(deployments);
    });
    const any = AbortSignal.any([stuck.signal, ...(signal ? [signal] : [])]);
    try {
      const data = { folder: this.core.folder, masterKey: this.core.history.store.masterKey };
      const envelope = { task, input, data, port, wary };
      const returned = await this.threads.run(envelope, { transferList: [port] as never, signal: any });
      if ("problem" in returned) throw new Problem(...returned.problem);
      return returned.value as never;
    } catch (error) {
      if (stuck.signal.aborted && !wary) return this.run(task, input, { signal, advance, wary: true });
      if (stuck.signal.aborted) throw new Problem("invalid", `a policy was stuck for ${SILENCE_MS / 1000} s`);
      if (!any.aborted && !this.core.stopping.signal.aborted) throw error;
      throw new Problem("unavailable", "the evaluation was cancelled");
    } finally {
      clearTimeout(watchdog);
      port1.close();
    }
  }
}

const MIN_THREADS = { replay: Math.min(2, LANES), gate: 1 };
type Purpose = keyof typeof MIN_THREADS;
const startedEarly: Record<Purpose, Threads[]> = { replay: [], gate: [] };

/** For a command that is about to need them: the threads load their code while the data folder is opened. */
export function startThreadsEarly(purpose: Purpose): void {
  startedEarly[purpose].push(startThreads(MIN_THREADS[purpose]));
}

function poolFor(core: Core, purpose: Purpose): Pool {
  return new Pool(core, startedEarly[purpose].pop() ?? startThreads(MIN_THREADS[purpose]));
}

export function replayPool(core: Core): Pool {
  return poolFor(core, "replay");
}

/** Apart from replays, so that a long one never keeps a deployment waiting. */
export function gatePool(core: Core): Pool {
  return poolFor(core, "gate");
}
