import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { Problem } from "../../../model/problem.ts";

/** The tools die at once on a hang-up, so it becomes the interrupt at which they save their state. */
const PASSED_ON = { SIGINT: "SIGINT", SIGTERM: "SIGTERM", SIGQUIT: "SIGQUIT", SIGHUP: "SIGINT" } as const;

export interface Launch {
  /** Added to this process's own. */
  env?: NodeJS.ProcessEnv;
  /** Whether it may read the user's input. */
  input?: boolean;
  /** Each is the user's own, unless it is given. */
  stdout?: (chunk: Buffer) => void;
  stderr?: (chunk: Buffer) => void;
}

export interface Captured {
  status: number;
  stdout: Buffer;
  stderr: string;
}

/** Runs a tool's programs, and passes each signal on to them exactly once. */
export class Processes {
  readonly #children = new Set<ChildProcess>();
  readonly #interruption = new AbortController();
  readonly #passOn = (signal: keyof typeof PASSED_ON): void => {
    this.#interruption.abort(signal);
    for (const child of this.#children) child.kill(PASSED_ON[signal]);
  };

  constructor() {
    for (const signal of Object.keys(PASSED_ON)) process.on(signal, this.#passOn);
  }

  /** Aborted by the first signal, with its name as the reason. */
  get interruption(): AbortSignal {
    return this.#interruption.signal;
  }

  /** Returns the exit status as a shell would give it. */
  async run(program: string, args: string[], { env, input, stdout, stderr }: Launch = {}): Promise<number> {
    const child = spawn(program, args, {
      // In our process group it would get Ctrl-C twice, and a second one makes a tool quit without saving its state.
      detached: true,
      env: { ...process.env, ...env },
      stdio: [input ? "inherit" : "ignore", stdout ? "pipe" : "inherit", stderr ? "pipe" : "inherit"],
    });
    this.#children.add(child);
    if (stdout) child.stdout!.on("data", stdout);
    if (stderr) child.stderr!.on("data", stderr);
    try {
      const [code, signal] = await once(child, "close");
      return code ?? statusOfSignal(signal);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      throw new Problem(
        "invalid",
        `cannot run ${program}: ${code === "ENOENT" ? "there is no such program" : message}`,
      );
    } finally {
      this.#children.delete(child);
    }
  }

  async capture(program: string, args: string[], env?: NodeJS.ProcessEnv): Promise<Captured> {
    const [out, err]: [Buffer[], Buffer[]] = [[], []];
    const status = await this.run(program, args, {
      env,
      stdout: (chunk) => out.push(chunk),
      stderr: (chunk) => err.push(chunk),
    });
    return { status, stdout: Buffer.concat(out), stderr: Buffer.concat(err).toString() };
  }

  close(): void {
    for (const signal of Object.keys(PASSED_ON)) process.off(signal, this.#passOn);
  }
}

export function statusOfSignal(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/** Turns chunks into lines. Call `end` for a last line that has no line break. */
export function lineReader(onLine: (line: string) => void): { add(chunk: Buffer): void; end(): void } {
  const decoder = new TextDecoder();
  let rest = "";
  return {
    add(chunk) {
      const lines = decoder.decode(chunk, { stream: true }).split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      for (const line of lines) onLine(line);
    },
    end: () => void (rest && onLine(rest)),
  };
}
