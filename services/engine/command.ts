import { writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { checkStackName } from "../access/stack-name.ts";
import { allAreas } from "../areas.ts";
import { EXIT_FINDINGS, type Invocation } from "../cli/invocation.ts";
import { Config } from "../config.ts";
import { findBinary } from "../providers/binaries.ts";
import { type Host, hostOf, startPlugin } from "../providers/host.ts";
import { gatherClaims } from "../record/run/claims.ts";
import type { Operation } from "./change.ts";
import { loadProgram } from "./program/load.ts";
import { type RunResult, runEngine } from "./run.ts";
import { Terminal } from "./terminal.ts";
import { showResult } from "./text.ts";

export interface EngineOptions {
  yes?: boolean;
  refresh?: boolean;
  settle?: string[];
  acceptMissing?: boolean;
  pluginDir?: string[];
}

const LINGER_MS = 2000;

const EXIT_STATUS: Record<RunResult["status"], number> = {
  previewed: 0,
  unchanged: 0,
  succeeded: 0,
  blocked: EXIT_FINDINGS,
  declined: 1,
  refused: 1,
  failed: 1,
  interrupted: 1,
};

export async function runCommand(
  cli: Invocation,
  operation: Operation,
  target: { stack: string; file: string },
  options: EngineOptions,
): Promise<void> {
  const stack = checkStackName(target.stack);
  // Whatever a program prints must stay out of the result.
  globalThis.console = new console.Console(process.stderr);
  const host = await localHost(cli, options);
  const program = await loadProgram(target.file, host.limits);
  const terminal = new Terminal(cli, operation);
  const claims = gatherClaims(dirname(resolve(target.file))).then((found) => ({ ...found, tool: "statetape" }));
  try {
    const { yes: automatic = false, ...rest } = options;
    const result = await runEngine({
      ...rest,
      operation,
      stack,
      program,
      host,
      client: cli.client(),
      claims,
      automatic,
      signal: terminal.interruption.signal,
      observer: terminal,
    });
    const { hasWork: _, ...shown } = { ...result, outputs: await outputsAfter(cli, stack, operation, result) };
    cli.print(shown, () => showResult({ ...result, ...shown }, terminal.gate));
    for (const error of result.errors) cli.note(`error: ${error}`);
    process.exitCode = EXIT_STATUS[result.status];
  } finally {
    cli.progress();
    terminal.release();
    // A timer or connection that the program left open would keep this process alive.
    process.stdout.write("", () => setTimeout(() => process.exit(), LINGER_MS).unref());
  }
}

export async function writeTypes(
  cli: Invocation,
  source: string,
  options: { types: string[]; out?: string; providerVersion?: string; pluginDir?: string[] },
): Promise<void> {
  const [host, { generateTypes }] = await Promise.all([localHost(cli, options), import("./type-generator.ts")]);
  const binary = findBinary(host.pluginDirs, source, options.providerVersion);
  const plugin = await startPlugin(host, binary);
  await plugin.close();
  const { name, text } = generateTypes(binary, plugin.schemas, options.types);
  const file = options.out ?? `${binary.name}.d.ts`;
  await writeFile(file, text);
  cli.print(
    { file, name, version: binary.version },
    () => `Wrote ${file}. Use it with: provider<${name}>("${source}", …)`,
  );
}

/** Programs and providers run here even with `--server`, so this machine's configuration names the plugins. */
async function localHost(cli: Invocation, { pluginDir = [] }: { pluginDir?: string[] }): Promise<Host> {
  const host = hostOf(
    await Config.load(cli.options.config || undefined, allAreas()),
    resolve(cli.options.data),
    process.env,
  );
  return { ...host, pluginDirs: [...pluginDir.map((folder) => resolve(folder)), ...host.pluginDirs] };
}

async function outputsAfter(
  cli: Invocation,
  stack: string,
  operation: Operation,
  { status }: RunResult,
): Promise<Record<string, unknown> | undefined> {
  if (operation !== "up" || status !== "succeeded") return undefined;
  return (await (await cli.client()).call("GET /stacks/{stack}/state", { params: { stack }, query: { limit: 1 } }))
    .outputs;
}
