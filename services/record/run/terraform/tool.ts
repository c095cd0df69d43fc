import { copyFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { Problem } from "../../../../model/problem.ts";
import type { StepEvent } from "../../../../model/transcript.ts";
import { errorOf, leadOf, readStep } from "../../terraform/transcript.ts";
import { type Captured, type Launch, lineReader } from "../processes.ts";
import type { Applied, CreateTool, Planned, Tool, ToolContext } from "../tool.ts";
import { CommandLine } from "./command-line.ts";
import { parseMessage, REPEATED, showMessage } from "./messages.ts";
import { readIfThere, WorkingFolder } from "./working-folder.ts";

/** The command line has taken these in, and they would be wrong for the other subcommands. */
const ENV = Object.fromEntries(["", "_plan", "_apply", "_show"].map((suffix) => [`TF_CLI_ARGS${suffix}`, undefined]));
/** From these minor versions on, ephemeral variables exist, and have to be given again with a saved plan. */
const TAKES_VARIABLES_AGAIN = { tofu: 11, terraform: 10 };
const CHANGES_PRESENT = 2;

export const createTerraformTool: CreateTool = (context) => new TerraformTool(context);

/** Runs an apply as `plan -out`, `show -json` and `apply -json`, so that what is applied is what the gate saw. */
class TerraformTool implements Tool {
  readonly operation: string;
  readonly folder: string;
  readonly approval: Tool["approval"];
  readonly question: string;
  readonly backend: Tool["backend"];
  readonly #line: CommandLine;
  readonly #name: "tofu" | "terraform";
  readonly #workingFolder: WorkingFolder;
  readonly #planFile: string;
  #minorVersion = 0;
  #found: Promise<Buffer | undefined> | undefined;

  constructor(private readonly context: ToolContext) {
    const line = new CommandLine(context.command, process.env);
    this.#line = line;
    this.#name = basename(line.program).includes("tofu") ? "tofu" : "terraform";
    this.#workingFolder = new WorkingFolder(line.folder, process.env);
    const out = line.value("out");
    this.#planFile = out ? resolve(line.folder, out) : join(context.folder, "plan");
    this.operation = line.operation;
    this.folder = line.folder;
    if (line.operation !== "plan")
      this.approval = line.savedPlan ? "saved-plan" : line.isOn("auto-approve") ? "automatic" : "asked";
    this.question = this.#question();
    const backend = this.#workingFolder.backendOf(context.stack);
    this.backend = backend && { locks: backend.locks && line.isOn("lock", true) };
  }

  get canAsk(): boolean {
    return this.#line.isOn("input", !/^(?:0|false)$/i.test(process.env.TF_INPUT ?? ""));
  }

  async plan(): Promise<Planned> {
    const planned = this.#line.savedPlan ? this.#copyPlan(this.#line.savedPlan) : await this.#runPlan();
    if (planned.status !== 0 && planned.status !== CHANGES_PRESENT) return planned;
    if (this.approval && !this.backend) {
      this.#found = this.#readState(this.#line.value("state"));
      this.#found.catch(() => {});
    }
    const { status, stdout, stderr } = await this.#capture(["show", "-json"], this.#planFile);
    if (status !== 0) {
      process.stderr.write(stderr);
      return { status, errors: ["the plan could not be read"], hasChanges: false };
    }
    const [, version, minor] = /"terraform_version":\s*"(\d+\.(\d+)[^"]*)"/.exec(stdout.toString("utf8", 0, 500)) ?? [];
    this.#minorVersion = Number(minor);
    return { ...planned, file: stdout, tool: `${this.#name} ${version}` };
  }

  async apply(onStep: (step: StepEvent) => void): Promise<Applied> {
    const line = this.#line;
    const [errors, transcript]: [string[], string[]] = [[], []];
    const lines = lineReader((text) => {
      const message = parseMessage(text);
      if (!message) return this.context.print(`${text}\n`);
      transcript.push(`${text}\n`);
      errors.push(...errorOf(message));
      const step = readStep(message);
      if (step) onStep(step);
      if (line.isOn("json")) this.context.print(line.savedPlan || !REPEATED.has(message.type) ? `${text}\n` : "");
      else if (message["@level"] === "error") process.stderr.write(showMessage(message));
      else this.context.print(showMessage(message));
    });
    const variables = line.savedPlan || this.#minorVersion >= TAKES_VARIABLES_AGAIN[this.#name] ? line.variables : [];
    const args = ["apply", "-json", ...line.applyArgs, ...variables, this.#planFile];
    const status = await this.#run(args, { stdout: lines.add });
    lines.end();
    return { status, errors, transcript: Buffer.from(transcript.join("")) };
  }

  readState(): Promise<Buffer | undefined> {
    const found = this.#found;
    this.#found = undefined;
    return found ?? this.#readState(this.#line.value("state-out") ?? this.#line.value("state"));
  }

  /** The user's file could be replaced between the gate and the apply, and a copy cannot. */
  #copyPlan(file: string): Planned {
    try {
      copyFileSync(resolve(this.folder, file), this.#planFile);
    } catch (error) {
      throw new Problem("invalid", `cannot read the saved plan ${file}: ${(error as NodeJS.ErrnoException).code}`);
    }
    return { status: 0, errors: [], hasChanges: true };
  }

  /** The user sees the tool's own plan, and answers its questions about variables. */
  async #runPlan(): Promise<Planned> {
    const [errors, steps]: [string[], StepEvent[]] = [[], []];
    const note = (text: string): void => {
      const message = parseMessage(text);
      const plain = stripVTControlCharacters(message ? String(message["@message"]) : text);
      const [, address] = /^([\p{L}_][^\s"]*(?:"(?:[^"\\]|\\.)*"[^\s"]*)*): Refreshing state\.\.\./u.exec(plain) ?? [];
      if (address) steps.push({ type: "resource.refreshed", time: Date.now(), address, data: { evidence: "stream" } });
      const [, summary] = /^(?:│ )?Error: (.*)/.exec(plain) ?? [];
      if (summary) errors.push(leadOf(summary));
    };
    const watching =
      (print: (chunk: Buffer) => void, lines = lineReader(note)) =>
      (chunk: Buffer): void => {
        print(chunk);
        lines.add(chunk);
      };
    const ours = this.#line.value("out") ? undefined : `-out=${this.#planFile}`;
    const status = await this.#run(["plan", ...this.#line.planArgs, ...(ours ? [ours] : [])], {
      // This leaves out the advice to apply a file that will be gone.
      env: ours ? { TF_IN_AUTOMATION: "1" } : {},
      input: true,
      stdout: watching(this.context.print),
      stderr: watching((chunk) => process.stderr.write(chunk)),
    });
    return { status, errors, steps, hasChanges: status === CHANGES_PRESENT };
  }

  async #readState(given: string | undefined): Promise<Buffer | undefined> {
    const file = this.#workingFolder.stateFile(given);
    const stored = file && readIfThere(file);
    // Only the tool can decrypt a state, and it cannot pull one that `-state` names.
    if (file && (given || !stored?.includes('"encrypted_data"')))
      return stored?.length ? (stored as Buffer) : undefined;
    const { status, stdout, stderr } = await this.#capture(["state", "pull"]);
    if (status !== 0)
      throw new Problem(
        "unavailable",
        `\`${this.#name} state pull\` failed: ${stripVTControlCharacters(stderr).trim()}`,
      );
    // Where there is no state yet, the tools print nothing, or a blank one with no lineage.
    return /"lineage":\s*"[^"]/.test(stdout.toString("utf8", 0, 500)) ? stdout : undefined;
  }

  #question(): string {
    const line = this.#line;
    if (line.operation === "destroy" || line.isOn("destroy")) return "Do you really want to destroy all resources?";
    if (line.isOn("refresh-only")) return "Would you like to update the state to reflect these detected changes?";
    return "Do you want to perform these actions?";
  }

  #run(args: string[], launch: Launch): Promise<number> {
    const { program, globals } = this.#line;
    return this.context.processes.run(program, [...globals, ...args], { ...launch, env: { ...ENV, ...launch.env } });
  }

  /** OpenTofu can use variables in its backend, modules and encryption, so every subcommand needs them. */
  #capture(subcommand: string[], ...operands: string[]): Promise<Captured> {
    const { program, globals, variables } = this.#line;
    const args = [...globals, ...subcommand, ...(this.#name === "tofu" ? variables : []), ...operands];
    return this.context.processes.capture(program, args, ENV);
  }
}
