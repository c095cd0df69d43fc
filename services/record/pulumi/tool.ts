import { closeSync, copyFileSync, openSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../../model/json.ts";
import { Problem } from "../../../model/problem.ts";
import type { StepEvent } from "../../../model/transcript.ts";
import { isObject } from "../../../model/value.ts";
import { lineReader } from "../run/processes.ts";
import type { Applied, CreateTool, Ended, Planned, Tool, ToolContext } from "../run/tool.ts";
import { type PulumiCommand, parseCommand } from "./command.ts";
import { EVENT_LOG_ENV } from "./event-log.ts";
import { EventReader, REPORTED_ERROR } from "./events.ts";
import { decided, performed } from "./transcript.ts";

const FOLLOW_MS = 100;

export const createPulumiTool: CreateTool = (context) => new PulumiTool(context);

/** Pulumi shows its own progress. The record comes from its event log. */
class PulumiTool implements Tool {
  readonly operation: string;
  readonly folder: string | undefined;
  readonly canAsk: boolean;
  readonly approval: Tool["approval"];
  readonly question: string;
  readonly #program: string;
  readonly #command: PulumiCommand;

  constructor(private readonly context: ToolContext) {
    const [program, ...args] = context.command;
    this.#program = program!;
    this.#command = parseCommand(args, process.env);
    const { operation, apply, confirmed, folder, interactive } = this.#command;
    // Pulumi's own history calls it an update too.
    this.operation = operation === "up" ? "update" : operation;
    this.folder = folder;
    this.canAsk = interactive;
    this.approval = apply && (confirmed ? "automatic" : "asked");
    this.question = `Do you want to perform this ${this.operation}?`;
  }

  async plan(): Promise<Planned> {
    const [{ log, ...ended }, version] = await Promise.all([
      this.#run(this.#command.preview, "preview.jsonl", () => {}),
      this.context.processes.capture(this.#program, ["version"], { PULUMI_SKIP_UPDATE_CHECK: "true" }),
    ]);
    const tool = `pulumi ${version.stdout.toString().trim().replace(/^v/, "")}`.trim();
    // Pulumi asks even when nothing changes.
    return { ...ended, file: ended.status === 0 ? log : undefined, hasChanges: true, tool };
  }

  async apply(onStep: (step: StepEvent) => void): Promise<Applied> {
    const { log, ...ended } = await this.#run(this.#command.apply!, "update.jsonl", onStep);
    return { ...ended, transcript: log };
  }

  async readState(): Promise<Buffer | undefined> {
    const args = ["stack", "export", "--non-interactive", ...this.#command.location];
    const { status, stdout } = await this.context.processes.capture(this.#program, args);
    if (status !== 0) throw new Problem("unavailable", `pulumi stack export ended with status ${status}`);
    const neverUpdated = !stdout.includes('"urn"') && !/"time": *"[1-9]/.test(stdout.toString());
    return neverUpdated ? undefined : stdout;
  }

  async #run(args: string[], name: string, onStep: (step: StepEvent) => void): Promise<Ended & { log?: Buffer }> {
    const { folder, processes, print, terminal } = this.context;
    const path = join(folder, name);
    const reader = new EventReader();
    const stop = follow(path, (line) => {
      for (const step of stepsIn(line, reader)) onStep(step);
    });
    const launch = { env: EVENT_LOG_ENV, input: true, stdout: terminal ? undefined : print };
    const status = await processes.run(this.#program, [...args, `--event-log=${path}`], launch).finally(stop);
    if (this.#command.eventLog) copyFileSync(path, this.#command.eventLog);
    const { errors } = reader.run;
    const log = readFileSync(path);
    return {
      status,
      errors: status === 0 ? [] : errors.length > 0 ? errors : [REPORTED_ERROR],
      ...(log.length > 0 && { log: log.subarray(0, log.lastIndexOf("\n") + 1) }),
    };
  }
}

/** A line that cannot be read must not disturb the update. The state afterwards shows what it would have. */
function stepsIn(line: string, reader: EventReader): StepEvent[] {
  try {
    const event = parseJson(line);
    const step = isObject(event) ? reader.read(event) : undefined;
    return step ? [...(step.outcome === "started" ? decided(step) : []), ...performed(step)] : [];
  } catch (error) {
    if (error instanceof Problem) return [];
    throw error;
  }
}

/** Creates a private file, and gives each line that is added to it until the result is called. */
function follow(path: string, onLine: (line: string) => void): () => void {
  const file = openSync(path, "w+", 0o600);
  const lines = lineReader(onLine);
  const chunk = Buffer.allocUnsafe(1 << 16);
  const drain = (): void => {
    for (let size = readSync(file, chunk); size > 0; size = readSync(file, chunk)) lines.add(chunk.subarray(0, size));
  };
  const timer = setInterval(drain, FOLLOW_MS);
  return () => {
    clearInterval(timer);
    drain();
    closeSync(file);
  };
}
