// Policies run in worker threads, so that none can stall the state backend.
import { availableParallelism } from "node:os";
import { MessageChannel, type MessagePort } from "node:worker_threads";
import { Piscina } from "piscina";
import { Problem, type ProblemKind } from "../../model/problem.ts";
import { bundleOwn } from "../../replay/bundle.ts";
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
  /** The bundle of the sandbox's runtime. */
  runtime: string;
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

let runtime: Promise<string> | undefined;

/** A failure is not kept, so the next task tries again. */
function loadRuntime(): Promise<string> {
  if (!runtime) {
    runtime = bundleOwn("replay/guest/main.ts").then(({ code }) => code);
    runtime.catch(() => (runtime = undefined));
  }
  return runtime;
}

type Threads = Piscina<Envelope, Returned>;

function startThreads(minThreads: number): Threads {
  void loadRuntime();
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
      const envelope = { task, input, data, runtime: await loadRuntime(), port, wary };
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

const REPLAY_THREADS = Math.min(2, LANES);
const startedEarly: Threads[] = [];

/** For a command that is about to replay: the threads load their code while the data folder is opened. */
export function startReplayThreads(): void {
  startedEarly.push(startThreads(REPLAY_THREADS));
}

export function replayPool(core: Core): Pool {
  return new Pool(core, startedEarly.pop() ?? startThreads(REPLAY_THREADS));
}

/** Apart from replays, so that a long one never keeps a deployment waiting. */
export function gatePool(core: Core): Pool {
  return new Pool(core, startThreads(1));
}
