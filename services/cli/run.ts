import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import type { Claims } from "../../model/events.ts";
import { Problem } from "../../model/problem.ts";
import { checkStackName } from "../access/stack-name.ts";
import { flushSpools } from "../record/run/flush.ts";
import type { GateChoices } from "../record/run/gate.ts";
import { Processes } from "../record/run/processes.ts";
import { Spool } from "../record/run/spool.ts";
import { loadTool } from "../record/run/tools.ts";
import { type RunResult, recordRun } from "../record/run/wrapper.ts";
import type { Invocation } from "./invocation.ts";
import { printable } from "./text.ts";

export interface RunFlags extends Pick<GateChoices, "set" | "unknown" | "block" | "markdown"> {
  policy?: string[];
  claim?: string[];
}

export async function run(cli: Invocation, stack: string, command: string[], flags: RunFlags): Promise<void> {
  const { claim = [], policy: policies, ...choices } = flags;
  const claims = readClaims(claim);
  const createTool = await loadTool(command[0]!);
  const output = cli.options.json ? process.stderr : process.stdout;
  // A reader that goes away must not take the apply with it.
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error").on("error", () => {});

  const spool = Spool.create({ stack: checkStackName(stack), run: randomBytes(8).toString("hex") }, destinationOf(cli));
  const processes = new Processes();
  let result: RunResult | undefined;
  try {
    const print = (text: string | Uint8Array): void => void output.write(text);
    const terminal = output === process.stdout && output.isTTY;
    result = await recordRun({
      tool: createTool({ stack, command, folder: spool.workFolder, processes, print, terminal }),
      spool,
      claims,
      print,
      interruption: processes.interruption,
      warn: (message) => cli.note(`statetape: ${message}`),
      async connect() {
        const [client, { openGate }] = await Promise.all([cli.client(), import("../record/run/gate.ts")]);
        const show = (lines: string[]): void =>
          void process.stderr.write(`\nstatetape's gate:\n${lines.join("\n")}\n\n`);
        return {
          client,
          gate: await openGate(client, { ...choices, policies, stack, show, signal: processes.interruption }),
        };
      },
    });
  } finally {
    if (result?.spooled) spool.keep();
    else spool.remove();
    processes.close();
  }
  process.exitCode = result.status;
  if (cli.options.json) cli.print(result, () => "");
  cli.note(`statetape: ${summaryOf(result)}`);
  await showSettled(cli, result, flags).catch((error) =>
    cli.note(`statetape: the unknown verdicts were not settled: ${error.message}`),
  );
}

async function showSettled(cli: Invocation, result: RunResult, { policy: policies, set }: RunFlags): Promise<void> {
  const { stack, deployment, gate, outcome, spooled } = result;
  if (!gate || deployment === undefined || outcome !== "succeeded" || spooled) return;
  const { settle, settledText } = await import("../gate/settle.ts");
  const settled = await settle(await cli.client(), { stack, deployment, gate, policies, set });
  for (const line of settledText(settled)) cli.note(line);
}

export async function flush(cli: Invocation): Promise<void> {
  const flushed = await flushSpools(await cli.client(), destinationOf(cli), (message) => cli.note(message));
  if (flushed.unsent.length > 0) process.exitCode = 1;
  cli.print(flushed, ({ sent, unsent }) => {
    const lines = [
      ...sent.map(({ stack, deployment }) => `Sent the rest of deployment ${deployment} of ${stack}.`),
      ...unsent.map(({ stack, folder, reason }) => `A run of ${stack} is still in ${folder}: ${reason}`),
    ];
    return lines.length > 0 ? lines.map(printable) : `Nothing is spooled for ${destinationOf(cli)}.`;
  });
}

function destinationOf({ options: { server, data } }: Invocation): string {
  return server?.replace(/\/+$/, "") ?? resolve(data);
}

function readClaims(pairs: string[]): Claims {
  const entries = pairs.map((pair) => {
    const [, name, text] = /^([^=]{1,100})=(.{0,2000})$/s.exec(pair) ?? [];
    if (name === undefined) throw new Problem("invalid", "write --claim as NAME=TEXT, with up to 2000 characters");
    return [name, text];
  });
  return Object.fromEntries(entries);
}

function summaryOf({ stack, deployment, outcome, gate, spooled }: RunResult): string {
  if (deployment === undefined) return gate ? `recorded a plan for ${stack}.` : "there is no plan to record.";
  const what = `deployment ${deployment} of ${stack}`;
  if (!spooled) return `recorded ${what} (${outcome}).`;
  return `the rest of ${what} (${outcome}) is in ${spooled}. The next run, or \`statetape flush\`, sends it.`;
}
