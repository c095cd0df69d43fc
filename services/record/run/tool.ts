// What the wrapper needs from a tool. Everything else (claims, the gate, approval, the spool, signals) is common.
import type { StepEvent } from "../../../model/transcript.ts";
import type { Processes } from "./processes.ts";

export interface ToolContext {
  stack: string;
  /** The user's command line, starting with the program. */
  command: string[];
  /** A private folder for plans and logs. It is removed when the run ends. */
  folder: string;
  /** Starts programs so that signals reach them. */
  processes: Processes;
  /** The user's standard output, or standard error under statetape's `--json`. */
  print(output: string | Uint8Array): void;
  /** Whether `print` goes to standard output, and that is a terminal. */
  terminal: boolean;
}

export interface Ended {
  /** The exit status to pass on. */
  status: number;
  /** The opening words of each error. They must quote no value. */
  errors: string[];
}

export interface Planned extends Ended {
  /** What `readPlan` and the gate take. Missing if planning failed. */
  file?: Buffer | undefined;
  /** False if the tool would apply it without asking. */
  hasChanges: boolean;
  /** Steps that the file does not show. */
  steps?: StepEvent[];
  /** For the `tool` claim: its name and version. */
  tool?: string;
}

export interface Applied extends Ended {
  transcript?: Buffer | undefined;
}

export interface Tool {
  /** For the `operation` claim. */
  operation?: string;
  /** Where it works, if not in the current folder. */
  folder?: string;
  /** How a plan gets approved, as the command line says. Missing if the command only plans. */
  approval?: "asked" | "automatic" | "saved-plan" | undefined;
  /** The question to ask, which only "yes" answers. */
  question: string;
  /** False if the command line forbids questions. */
  canAsk?: boolean;
  /** Set when the tool keeps its state in this stack's `http` backend. */
  backend?: { locks: boolean } | undefined;
  /** Shows the user the plan. It must start the tool before its first `await`, so that statetape loads meanwhile. */
  plan(): Promise<Planned>;
  /** Gives each step as it happens. A step with the outcome `started` is recorded only if no end follows. */
  apply(onStep: (step: StepEvent) => void): Promise<Applied>;
  /** The state as its backend has it now, or undefined if there is none. It throws a `Problem` if it cannot look. */
  readState(): Promise<Buffer | undefined>;
}

/** It throws a `Problem` for a command that cannot be recorded. */
export type CreateTool = (context: ToolContext) => Tool;
