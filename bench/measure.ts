import { type ChildProcess, type SpawnSyncOptions, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Client, remoteClient } from "../services/api/client.ts";
import { packagePath } from "../services/package-root.ts";
import { toolEnv } from "../test/lab.ts";

export const CLI = packagePath("dist/statetape.js");

/** One line of the table. */
export interface Row {
  measure: string;
  statetape: string;
  peer?: string;
  ratio?: string;
  memory?: string;
}

/** What each `NAME.bench.ts` exports as its default. */
export type Benchmark = (report: (row: Row) => void) => Promise<void>;

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "statetape-run-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The times of `rounds` calls, in milliseconds, shortest first. */
export async function timings(rounds: number, work: (round: number) => unknown): Promise<number[]> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    await work(round);
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b);
}

export async function median(rounds: number, work: (round: number) => unknown): Promise<number> {
  return (await timings(rounds, work))[rounds >> 1]!;
}

/** Runs a program to its end, and returns its output. Status 2 means findings, which is no failure. */
export function exec(program: string, args: string[], options: SpawnSyncOptions = {}): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    maxBuffer: 2 ** 30,
    ...options,
    env: { ...toolEnv, ...options.env },
  });
  if (status !== 0 && status !== 2) throw error ?? new Error(`${program} ${args.join(" ")} failed: ${stderr}`);
  return stdout.toString();
}

export function statetape(args: string[], options?: SpawnSyncOptions): string {
  return exec(process.execPath, [CLI, ...args], options);
}

// The kernel's other figure, `maxRSS`, starts from the memory of the process that forked it.
const REPORT_MEMORY = `data:text/javascript,import fs from "node:fs";
  process.on("exit", () => console.error(fs.readFileSync("/proc/self/status", "utf8")))`;

/** The time and peak memory of one whole CLI process. */
export function measured(args: string[]): { ms: number; memory: string } {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, ["--import", REPORT_MEMORY, CLI, ...args], {
    maxBuffer: 2 ** 30,
    env: toolEnv,
  });
  if (status !== 0 && status !== 2) throw new Error(`statetape ${args.join(" ")} failed: ${stderr}`);
  return { ms: performance.now() - start, memory: peakIn(stderr.toString()) };
}

function peakIn(status: string): string {
  return megabytes(1024 * Number(/VmHWM:\s*(\d+)/.exec(status)![1]));
}

export interface Server {
  url: string;
  token: string;
  client: Client;
  child: ChildProcess;
  /** Its peak resident memory so far. */
  memory(): string;
  stop(): Promise<void>;
}

export async function serve(data: string, args: string[] = [], env: NodeJS.ProcessEnv = {}): Promise<Server> {
  const token = statetape(["--data", data, ...args, "token", "create", "bench", "--role", "admin"], { env }).trim();
  const command = [CLI, "serve", "--port", "0", "--json", "--data", data, ...args];
  const child = spawn(process.execPath, command, { env: { ...toolEnv, ...env }, stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => child.kill());
  const { url } = JSON.parse((await once(child.stdout, "data"))[0]);
  return {
    url,
    token,
    child,
    client: remoteClient(url, { authorization: `Bearer ${token}` }),
    memory: () => peakIn(readFileSync(`/proc/${child.pid}/status`, "utf8")),
    async stop() {
      child.kill();
      await once(child, "close");
    },
  };
}

export function cpuSeconds(pid: number): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15);
  return (Number(user) + Number(system)) / 100;
}

export function folderBytes(folder: string): number {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).reduce(
    (sum, name) => sum + statSync(join(folder, name)).size,
    0,
  );
}

export function duration(ms: number): string {
  return ms >= 999.5 ? `${(ms / 1000).toPrecision(3)} s` : `${ms.toPrecision(ms < 10 ? 2 : 3)} ms`;
}

export function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(bytes < 1e8 ? 1 : 0)} MB`;
}

export function times(ratio: number): string {
  return `${ratio.toFixed(ratio >= 20 ? 0 : ratio >= 3 ? 1 : 2)}×`;
}
