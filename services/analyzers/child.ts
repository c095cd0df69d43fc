import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { Problem } from "../../model/problem.ts";

/** Nothing else of the environment is passed on: it can hold tokens, the master key and cloud credentials. */
const ENVIRONMENT = ["PATH", "HOME", "LANG", "LC_ALL", "TMPDIR"];

/** Ends the program, and all that it started, when descriptor 3 closes. That also happens if we are killed. */
const TETHER = '(read _ <&3; kill -s KILL 0) </dev/null >/dev/null 2>&1 & exec "$@" 3<&-';

export interface Launch {
  /** What messages call it. */
  name: string;
  command: string[];
  cwd: string;
  timeoutSeconds: number;
  env?: Record<string, string>;
}

/** A program that an analyzer runs. */
export class Child {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Its exit status, or the signal that ended it. */
  readonly ended: Promise<number | string>;
  readonly #process: ChildProcess;
  #lastWords = "";
  #ending: number | string | undefined;
  #interrupt: ((problem: Problem) => void) | undefined;

  constructor(private readonly launch: Launch) {
    const env = Object.fromEntries(ENVIRONMENT.map((name) => [name, process.env[name]]));
    const child = spawn("/bin/sh", ["-c", TETHER, "sh", ...launch.command], {
      cwd: launch.cwd,
      env: { ...env, ...launch.env },
      stdio: ["pipe", "pipe", "pipe", "pipe"],
      detached: true,
    });
    this.#process = child;
    [this.stdin, this.stdout, this.stderr] = [child.stdin, child.stdout, child.stderr];
    this.stdin.on("error", () => {});
    this.stderr.setEncoding("utf8").on("data", (more) => (this.#lastWords = (this.#lastWords + more).slice(-1000)));
    this.ended = new Promise((resolve) => {
      child.on("error", (error) => resolve(error.message));
      child.on("exit", () => child.stdio[3]!.destroy());
      child.on("close", (status, signal) => resolve(status ?? signal!));
    });
    this.ended.then((ending) => {
      this.#ending = ending;
      this.#interrupt?.(this.#crash());
    });
  }

  /** Waits for one answer at a time. The program must not end first, nor take too long. */
  answer<T>(work: Promise<T>): Promise<T> {
    return this.inTime(
      new Promise((resolve, reject) => {
        this.#interrupt = reject;
        work.then(resolve, reject);
        if (this.#ending !== undefined) reject(this.#crash());
      }),
    );
  }

  async inTime<T>(work: Promise<T>): Promise<T> {
    const { name, timeoutSeconds } = this.launch;
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        this.stop();
        reject(new Problem("unavailable", `${name} gave no answer within ${timeoutSeconds} s`));
      }, timeoutSeconds * 1000);
    });
    return Promise.race([work, late]).finally(() => clearTimeout(timer));
  }

  /** For when a connection to the program breaks: its end says more than the connection's error. */
  async explainEnd(): Promise<never> {
    await this.ended;
    throw this.#crash();
  }

  stop(): void {
    for (const stream of this.#process.stdio) stream?.destroy();
  }

  #crash(): Problem {
    const { name, command } = this.launch;
    if (this.#ending === 127)
      return new Problem("unavailable", `${name} cannot start: ${command[0]} is not on the PATH`);
    const how = typeof this.#ending === "number" ? `status ${this.#ending}` : this.#ending;
    const words = this.#lastWords.trim().replace(/\s+/g, " ");
    return new Problem("unavailable", `${name} ended early (${how})${words && `: ${words}`}`);
  }
}

/** Runs a tool that exits with 1 when it has faults to report. */
export async function runTool(launch: Launch): Promise<{ ok: boolean; stdout: string; stderr: string }> {
  const child = new Child(launch);
  child.stdin.end();
  const [stdout, stderr, ending] = await child.inTime(
    Promise.all([text(child.stdout), text(child.stderr), child.ended]),
  );
  return ending === 0 || ending === 1 ? { ok: ending === 0, stdout, stderr } : child.explainEnd();
}

/** A new folder that only this user can enter. */
export function privateFolder(files: Record<string, string>): string {
  const folder = mkdtempSync(join(tmpdir(), "statetape-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
