// A replay, on the main thread: who takes part, how the work is shared out, and the report.
import { append } from "../../model/groups.ts";
import { Problem } from "../../model/problem.ts";
import type { HistoryAnalysis } from "../../replay/analyzers/analysis.ts";
import { order } from "../../replay/collections.ts";
import { refuseRepeatedNames } from "../../replay/description.ts";
import type { Caller } from "../access/caller.ts";
import { localClient } from "../api/local-client.ts";
import type { Core } from "../core.ts";
import { assessPlans } from "../drift/looks.ts";
import { LANES, replayPool } from "./pool.ts";
import { checkRanges, periodOf, rangesOf } from "./ranges.ts";
import { recordReplay } from "./recorded.ts";
import { factsOf, notApplicable, resolvePolicies } from "./resolve.ts";
import { NO_CLOBBER, type PolicySummary, type Range, type ReplayRequest, type Report, type Side } from "./schemas.ts";
import { totalsOf } from "./totals.ts";
import type { Entrant, ReplayTask, StackResult } from "./worker/replay-stacks.ts";

export interface ReplayOptions {
  signal?: AbortSignal | undefined;
  /** Takes the share of the work that is done, from 0 to 1. */
  progress?: ((share: number) => void) | undefined;
}

/** Below this, sharing one stack between threads costs more than it saves. */
const WORTH_SHARING = 100;
/** Several tasks for each thread even out stacks of different sizes. */
const TASKS_PER_LANE = 4;

export async function replay(
  core: Core,
  caller: Caller,
  request: ReplayRequest,
  options: ReplayOptions,
): Promise<Report> {
  const now = core.now();
  const ranges = request.ranges ? checkRanges(core, caller, request.ranges) : rangesOf(core, caller, request);
  const entrantsOf = async (side: Side, old: boolean): Promise<Entrant[]> => {
    const { chosen, analyzers } = await resolvePolicies(core, core.use(replayPool), side.policies);
    const analyses = [...side.analyses];
    if (analyzers.length > 0) {
      const { analyzeHistory } = await import("../analyzers/analyze.ts");
      analyses.push(
        ...(await analyzeHistory(analyzers, localClient(core, caller), ranges, {
          signal: options.signal,
          settle: request.settle,
        })),
      );
    }
    const own = chosen.map((each) => ({ facts: factsOf(each.policy), chosen: each }));
    return checkNames([...own, ...analysed(analyses)], ranges).map((entrant) => ({ ...entrant, old }));
  };
  const entrants = [
    ...(await entrantsOf(request, false)),
    ...(request.against ? await entrantsOf(request.against, true) : []),
  ];
  const report = await runReplay(core, { entrants, ranges, period: periodOf(request, now), now }, options);
  const id = request.record ? await recordReplay(core, caller.name, entrants, report) : undefined;
  return { id, ...report };
}

export async function runReplay(core: Core, given: ReplayTask, options: ReplayOptions): Promise<Report> {
  const whole = await prepare(core, given);
  const tasks = shareOut(whole);
  const total = tasks.flatMap(({ ranges }) => ranges).reduce((sum, { to }) => sum + to, 0);
  let done = 0;
  const advance = (deployments: number): void => {
    done += deployments;
    options.progress?.(Math.min(1, done / total));
  };
  const pool = core.use(replayPool);
  const failed = new AbortController();
  const signal = AbortSignal.any([failed.signal, ...(options.signal ? [options.signal] : [])]);
  const running = tasks.map((task) => pool.run("replayStacks", task, { signal, advance }));
  const results = await Promise.all(running).finally(() => failed.abort());
  const matched = new Map<Entrant, number>();
  for (const [index, { entrants }] of tasks.entries()) {
    for (const result of results[index]!) {
      for (const [at, entrant] of entrants.entries())
        matched.set(entrant, (matched.get(entrant) ?? 0) + result.matched[at]!);
    }
  }
  return reportOf(whole, results.flat(), matched);
}

/** Does what needs more than one stack, or the right to write. */
async function prepare(core: Core, task: ReplayTask): Promise<ReplayTask> {
  for (const { stack } of task.ranges) {
    await core.history.read(stack, () => {});
    await assessPlans(core, stack);
  }
  const isClobber = ({ chosen }: Entrant): boolean =>
    chosen?.policy.builtIn === true && chosen.policy.name === NO_CLOBBER;
  if (!task.entrants.some(isClobber)) return task;
  const crossStack = await (await import("../gate/past-clobbers.ts")).pastClobbers(core, task.ranges);
  return {
    ...task,
    entrants: task.entrants.map((entrant) => (isClobber(entrant) ? { ...entrant, crossStack } : entrant)),
  };
}

function analysed(analyses: HistoryAnalysis[]): Omit<Entrant, "old">[] {
  const byName = new Map<string, HistoryAnalysis[]>();
  for (const analysis of analyses) append(byName, analysis.policy.name, analysis);
  return Array.from(byName.values(), (list) => ({ facts: factsOf(list[0]!.policy), analyses: list }));
}

function checkNames<E extends Pick<Entrant, "facts">>(entrants: E[], ranges: Range[]): E[] {
  refuseRepeatedNames(entrants.map(({ facts }) => facts));
  if (entrants.length === 0 && ranges.length > 0) throw new Problem("invalid", "there is no policy to replay");
  return entrants;
}

/** Many stacks are shared out whole, and a few long ones by their resources. */
function shareOut(whole: ReplayTask): ReplayTask[] {
  const teams = teamsOf(whole.entrants);
  const ranges = whole.ranges.toSorted((a, b) => b.to - a.to);
  const hands = Math.min(LANES * TASKS_PER_LANE, ranges.length);
  const canSplit = ranges.some(({ to }) => to >= WORTH_SHARING) && whole.entrants.every(({ chosen }) => chosen);
  const of = canSplit ? Math.max(1, Math.floor(LANES / (hands * teams.length))) : 1;
  return teams.flatMap((entrants) =>
    Array.from({ length: hands * of }, (_, task) => ({
      ...whole,
      entrants,
      ranges: ranges.filter((_, index) => index % hands === task % hands),
      share: { index: Math.floor(task / hands), of },
    })),
  );
}

/** Trusted policies go apart, so as to do without a sandbox. A comparison needs both of its sides together. */
function teamsOf(entrants: Entrant[]): Entrant[][] {
  const sorted = entrants.toSorted((a, b) => Number(!a.chosen) - Number(!b.chosen));
  if (entrants.some(({ old }) => old)) return [sorted];
  const teams = [sorted.filter(({ chosen }) => chosen?.trusted), sorted.filter(({ chosen }) => !chosen?.trusted)];
  return teams.filter((team) => team.length > 0);
}

function reportOf(
  { entrants, ranges, period }: ReplayTask,
  results: StackResult[],
  matched: Map<Entrant, number>,
): Report {
  const merged = (list: Exclude<keyof StackResult, "matched" | "observed">): Report["findings"] =>
    results
      .flatMap((result) => result[list] ?? [])
      .sort(
        (a, b) =>
          order(a.policy, b.policy) || order(a.stack, b.stack) || a.from - b.from || order(a.address, b.address),
      );
  const findings = merged("findings");
  const observed = results
    .flatMap((result) => result.observed)
    .sort((a, b) => order(a.policy, b.policy) || order(a.stack, b.stack) || order(a.since, b.since));
  const items = [...findings, ...observed];
  const summaryOf = (entrant: Entrant): PolicySummary => {
    const { facts, chosen, analyses = [] } = entrant;
    const count = matched.get(entrant) ?? 0;
    const hasFindings = findings.some(({ policy }) => policy === facts.name);
    const own = chosen && count === 0 && !hasFindings ? [notApplicable(chosen)] : [];
    return { ...facts, matched: count, notes: [...own, ...new Set(analyses.flatMap(({ notes }) => notes))] };
  };
  const policies = entrants
    .filter(({ old }) => !old)
    .map((entrant) => ({
      ...summaryOf(entrant),
      ...totalsOf(
        items.filter(({ policy }) => policy === entrant.facts.name),
        period,
      ),
    }));
  const report = {
    deployments: ranges.reduce((sum, { from, to }) => sum + to - from + 1, 0),
    ranges,
    policies,
    findings,
    observed,
    totals: { ...totalsOf(items, period), matched: policies.reduce((sum, { matched }) => sum + matched, 0) },
  };
  const against = entrants.filter(({ old }) => old).map(summaryOf);
  if (against.length === 0) return report;
  const [added, removed, unchanged, undecided] = [
    merged("added"),
    merged("removed"),
    merged("unchanged"),
    merged("undecided"),
  ];
  return { ...report, against, added, removed, unchanged, undecided };
}
