// Runs analyzers wherever this process is. All that they see of a stack comes through the API, as it does for a reader.
import { parseJson } from "../../model/json.ts";
import { Problem, type ProblemKind } from "../../model/problem.ts";
import type { HistoryAnalysis, PlanAnalysis } from "../../replay/analyzers/analysis.ts";
import type { Analyzer, Entry, Frame, Needs, Scene } from "../../replay/analyzers/analyzer.ts";
import { Feeder } from "../../replay/analyzers/feeder.ts";
import { Pass } from "../../replay/analyzers/pass.ts";
import { refuseRepeatedNames } from "../../replay/description.ts";
import type { Client } from "../api/client.ts";
import { appliedPlan } from "./applied-plan.ts";
import { linesOf } from "./lines.ts";
import type { AnalyzerSource } from "./sources.ts";

export interface Range {
  stack: string;
  from?: number | undefined;
  to?: number | undefined;
}

export interface Options {
  signal?: AbortSignal | undefined;
  progress?: ((message: string) => void) | undefined;
  /** Plans get the values that their applies left, which settles what they did not know. */
  settle?: boolean | undefined;
}

export function analyzeHistory(
  sources: AnalyzerSource[],
  client: Client,
  ranges: Range[],
  { signal, progress, settle }: Options = {},
): Promise<HistoryAnalysis[]> {
  return withAnalyzers(sources, async (feeders) => {
    const { parts, planMembers } = needsOf(feeders);
    const analyses: HistoryAnalysis[] = [];
    for (const { stack, from = 1, to } of ranges) {
      const passFrom = async (start: number): ReturnType<typeof pass> => {
        const query = { from: start, to, parts: parts.join(), planMembers: planMembers?.join() };
        const response = await client.raw("GET /stacks/{stack}/frames", { params: { stack }, query, signal });
        const results = await pass(feeders, stack, framesIn(response), ({ frame, entries }) => {
          signal?.throwIfAborted();
          progress?.(`${stack}: deployment ${frame.deployment}`);
          if (settle && frame.plan) frame.plan = appliedPlan(frame.plan, entries);
        });
        return results.map((result) => ({ ...result, findings: result.findings.filter((each) => each.to >= from) }));
      };
      // A finding names the deployment that introduced it, so one that is older than the range needs all of the past.
      const start = Math.max(1, from - 1);
      const recent = await passFrom(start);
      const isCut = start > 1 && recent.some(({ findings }) => findings.some((each) => each.from === start));
      analyses.push(...(isCut ? await passFrom(1) : recent).map((result) => ({ ...result, stack })));
    }
    return analyses;
  });
}

/** `stack` is only a name, for overlays: the plan has all that is checked. */
export function analyzePlan(sources: AnalyzerSource[], plan: Uint8Array, stack?: string): Promise<PlanAnalysis[]> {
  return withAnalyzers(sources, async (feeders) => {
    const { planFrames } = await import("./plan-frames.ts");
    const results = await pass(feeders, stack, planFrames(plan, needsOf(feeders)));
    return results.map(({ findings, ...result }) => ({
      ...result,
      findings: findings
        .filter(({ to }) => to === 2)
        // That a check could not be made before the plan either is no excuse.
        .map(({ from, to: _, ...finding }) => ({ ...finding, introduced: from === 2 || isBlind(finding) })),
    }));
  });
}

function isBlind({ verdict, address }: { verdict: string; address: string }): boolean {
  return verdict === "error" || (verdict === "unknown" && address === "");
}

async function withAnalyzers<T>(sources: AnalyzerSource[], work: (feeders: Feeder[]) => Promise<T[]>): Promise<T[]> {
  const analyzers: Analyzer[] = [];
  try {
    for (const source of sources) analyzers.push(await start(source));
    refuseRepeatedNames(analyzers.flatMap(({ policies }) => policies));
    return analyzers.length === 0 ? [] : await work(analyzers.map((analyzer) => new Feeder(analyzer)));
  } finally {
    for (const analyzer of analyzers) analyzer.close();
  }
}

async function start(source: AnalyzerSource): Promise<Analyzer> {
  switch (source.kind) {
    case "rego":
      return (await import("./rego/rego.ts")).startRego(source);
    case "cue":
      return (await import("./cue.ts")).startCue(source);
    case "program":
      return (await import("./program.ts")).startProgram(source);
    case "pulumi":
      return (await import("./pulumi/pack.ts")).startPack(source);
  }
}

function needsOf(feeders: Feeder[]): Needs {
  const lists = feeders.flatMap(({ analyzer }) => (analyzer.parts.includes("plan") ? [analyzer.planMembers] : []));
  return {
    parts: [...new Set(feeders.flatMap(({ analyzer }) => analyzer.parts))],
    planMembers: lists.includes(undefined) ? undefined : [...new Set(lists.flatMap((list) => list!))],
  };
}

async function pass(
  feeders: Feeder[],
  stack: string | undefined,
  frames: Iterable<Frame> | AsyncIterable<Frame>,
  prepare?: (scene: Scene) => void,
): Promise<Omit<HistoryAnalysis, "stack">[]> {
  const passes = feeders.map((feeder) => new Pass(feeder));
  const entries = new Map<string, Entry>();
  let isFirst = true;
  for await (const frame of frames) {
    for (const key of frame.drop) entries.delete(key);
    for (const entry of frame.put) entries.set(entry.key, entry);
    const changed = isFirst || frame.put.length > 0 || frame.drop.length > 0;
    const scene = { stack, entries, frame, changed };
    prepare?.(scene);
    await Promise.all(passes.map((each) => each.step(scene)));
    isFirst = false;
  }
  return (await Promise.all(passes.map((each) => each.finish()))).flat();
}

async function* framesIn(response: Response): AsyncGenerator<Frame> {
  type Line = Frame | { end: true; error?: { kind: ProblemKind; message: string } };
  for await (const text of linesOf(response.body!)) {
    const line = parseJson(text, Number.POSITIVE_INFINITY) as unknown as Line;
    if (!("end" in line)) yield line;
    else if (line.error) throw new Problem(line.error.kind, line.error.message);
    else return;
  }
  throw new Problem("unavailable", "the server stopped before it had sent all of the history");
}
