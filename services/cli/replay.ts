// The `replay` command.
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Problem } from "../../model/problem.ts";
import { linesOf } from "../analyzers/lines.ts";
import type { Client, Input } from "../api/client.ts";
import { type Choices, choosePolicies } from "../policies/choose.ts";
import type { ProgressLine } from "../policies/progress.ts";
import type { Format, Range, Report, Side } from "../policies/schemas.ts";
import { type AnyFinding, counts, itemsOf, type Results } from "../policies/wording.ts";
import { EXIT_FINDINGS, type Invocation } from "./invocation.ts";
import { showReport } from "./replay-text.ts";

export interface ReplayOptions {
  stack?: string[] | undefined;
  since?: string | undefined;
  until?: string | undefined;
  against?: string[] | undefined;
  set?: string[] | undefined;
  format?: Format | undefined;
  watch?: boolean | undefined;
}

const WATCH_MS = 200;

export async function replayCommand(cli: Invocation, args: string[], options: ReplayOptions): Promise<void> {
  if (cli.options.json && options.format) throw new Problem("invalid", "give --json or --format, not both");
  if (options.watch) return watch(cli, args, options);
  const [client, sides] = await Promise.all([cli.policyClient("replay"), chooseSides(args, options)]);
  const report = await send(cli, client, sides, options);
  await printResults(cli, report, options.format, showReport);
  // An empty range is more often the wrong data folder than good news.
  process.exitCode = report.deployments === 0 ? 1 : exitStatusOf(itemsOf(report));
}

export async function printResults<R extends Results>(
  cli: Invocation,
  results: R,
  format: Format | undefined,
  show: (results: R) => string[],
): Promise<void> {
  if (!format) return cli.print(results, show);
  cli.write((await import("../policies/formats.ts")).formatFindings(format, results));
}

/** A policy that broke, or a stack that could not be read, is an error: neither is clean. */
export function exitStatusOf(items: AnyFinding[]): number {
  if (items.some(counts)) return EXIT_FINDINGS;
  return items.some(
    ({ verdict, address, waiver }) => verdict === "error" || (verdict === "unknown" && !address && !waiver),
  )
    ? 1
    : 0;
}

/** Settings apply to the new side alone, so that a policy can be compared with itself under other settings. */
function chooseSides(args: string[], { against, set }: ReplayOptions): Promise<Choices[]> {
  return Promise.all([choosePolicies(args, { set }), ...(against ? [choosePolicies(against)] : [])]);
}

async function send(cli: Invocation, client: Client, sides: Choices[], options: ReplayOptions): Promise<Report> {
  const { stack: stacks, since, until } = options;
  let ranges: Range[] | undefined;
  const complete = async ({ policies, analyzers }: Choices): Promise<Side> => {
    if (analyzers.length === 0) return { policies, analyses: [] };
    ranges ??= (await client.call("GET /replays/ranges", { query: { stacks, since, until } })).ranges;
    const { analyzeHistory } = await import("../analyzers/analyze.ts");
    return {
      policies,
      analyses: await analyzeHistory(analyzers, client, ranges, { progress: (text) => cli.progress(text) }),
    };
  };
  try {
    const [own, against] = [await complete(sides[0]!), sides[1] && (await complete(sides[1]))];
    const body = { ...own, against, stacks, since, until, ranges, record: !options.watch };
    return await (process.stderr.isTTY ? withProgress(cli, client, body) : client.call("POST /replays", { body }));
  } finally {
    cli.progress();
  }
}

async function withProgress(cli: Invocation, client: Client, body: Input<"POST /replays">["body"]): Promise<Report> {
  const response = await client.raw("POST /replays", { body, query: { progress: true } });
  for await (const text of linesOf(response.body!)) {
    const line: ProgressLine = JSON.parse(text);
    if ("report" in line) return line.report;
    if ("error" in line) throw new Problem(line.error.kind, line.error.message);
    cli.progress(`replaying: ${Math.floor(line.done * 100)}%`);
  }
  throw new Problem("unavailable", "the server stopped before the replay ended");
}

/** Replays whenever a file changes, until it is interrupted. A mistake in a policy is shown, and ends nothing. */
async function watch(cli: Invocation, args: string[], options: ReplayOptions): Promise<void> {
  const client = await cli.policyClient("replay");
  let files = [...args, ...(options.against ?? [])];
  if (stampOf(files) === "") throw new Problem("invalid", "--watch needs a policy's file or folder");
  let stopped = false;
  void Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]).then(() => (stopped = true));
  for (let stamp = ""; !stopped; await setTimeout(WATCH_MS)) {
    if (stamp === stampOf(files)) continue;
    stamp = stampOf(files);
    if (process.stdout.isTTY) cli.write("\x1b[2J\x1b[H");
    try {
      const sides = await chooseSides(args, options);
      const known = files;
      files = [...new Set([...files, ...sides.flatMap((side) => side.files)])];
      stamp += stampOf(files.slice(known.length));
      await printResults(cli, await send(cli, client, sides, options), options.format, showReport);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      for (const line of `error: ${error.message}`.split("\n")) cli.note(line);
    }
    cli.note("Waiting for a change. Ctrl-C ends this.");
  }
}

/** Editors save by renaming, which file watchers lose track of, so the times are polled. */
function stampOf(paths: string[]): string {
  const stamps = paths.map((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return stats ? `${path} ${stats.mtimeMs} ${stats.size}\n` : "";
    const names = readdirSync(path).filter((name) => !name.startsWith(".") && name !== "node_modules");
    return `${path}\n${stampOf(names.map((name) => join(path, name)))}`;
  });
  return stamps.join("");
}
