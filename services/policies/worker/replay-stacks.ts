import { and, eq, isNull, sql } from "drizzle-orm";
import type { Period } from "../../../model/time.ts";
import type { HistoryAnalysis } from "../../../replay/analyzers/analysis.ts";
import { compareSpans } from "../../../replay/compare.ts";
import type { Evaluator, Share } from "../../../replay/evaluator.ts";
import { Replayer, type Span } from "../../../replay/replayer.ts";
import type { StackView } from "../../history/stack-view.ts";
import { states } from "../../history/tables.ts";
import type { DeploymentRow } from "../../history/timeline.ts";
import { query } from "../../log/database.ts";
import type { Chosen } from "../published.ts";
import type { PolicyFacts, Range, Report } from "../schemas.ts";
import { Describer } from "./describer.ts";
import { driftByDeployment } from "./drift.ts";
import { type Heartbeat, Session, type Workplace } from "./session.ts";
import { StackSource } from "./stack-source.ts";

/** A policy in a replay. It is `chosen` if it runs in the sandbox, and otherwise has been analysed already. */
export interface Entrant {
  facts: PolicyFacts;
  /** It is the version to compare with. */
  old: boolean;
  chosen?: Chosen | undefined;
  analyses?: HistoryAnalysis[] | undefined;
  /** By stack, the further findings of a built-in that lie between stacks, where no check can see. */
  crossStack?: Map<string, HistoryAnalysis["findings"]> | undefined;
}

export interface ReplayTask {
  /** Those that run in the sandbox come first. */
  entrants: Entrant[];
  ranges: Range[];
  period: Period;
  now: number;
  share?: Share | undefined;
}

export type StackResult = Required<Pick<Report, "findings" | "observed">> &
  Pick<Report, "added" | "removed" | "unchanged" | "undecided"> & { matched: number[] };

const PAGE = 256;

export async function replayStacks(task: ReplayTask, place: Workplace): Promise<StackResult[]> {
  const chosen = task.entrants.flatMap((entrant) => entrant.chosen ?? []);
  const session = new Session(chosen, place, task.share);
  const results: StackResult[] = [];
  for (const range of task.ranges) {
    const replay = (evaluator: Evaluator): Promise<StackResult> =>
      place.history.read(range.stack, (view) => {
        const replayer = new Replayer(evaluator);
        if (chosen.length > 0) play({ view, range, evaluator, replayer, heartbeat: place.heartbeat });
        return conclude(view, range, task, replayer, evaluator);
      });
    results.push(await session.evaluate(replay));
  }
  return results;
}

interface Playing {
  view: StackView;
  range: Range;
  evaluator: Evaluator;
  replayer: Replayer;
  heartbeat: Heartbeat;
}

/** It starts at the first deployment whatever the range, since a finding must name the one that introduced it. */
function play({ view, range, evaluator, replayer, heartbeat }: Playing): void {
  const source = new StackSource(view);
  const drift = driftByDeployment(view);
  const mayBeOpaque = hasOpaqueState(view);
  let position = 0;
  for (const deployment of deploymentsUpTo(view, range.to)) {
    const changes = source.changesOf(deployment, position);
    position = deployment.position;
    if (mayBeOpaque && view.timeline.state(position)?.resources === null) {
      replayer.opaqueDeployment(deployment.number, changes);
    } else replayer.deployment({ deployment: deployment.number, time: deployment.time }, () => changes);
    if (deployment.number === range.from) evaluator.recount();
    for (const { since, until, steps } of drift(deployment)) replayer.drift(since, until, steps);
    heartbeat.deployments++;
    heartbeat.beat();
  }
}

function conclude(
  view: StackView,
  range: Range,
  task: ReplayTask,
  replayer: Replayer,
  evaluator: Evaluator,
): StackResult {
  const { entrants } = task;
  const describer = new Describer(view, range, task);
  const { spans, sightings } = replayer.finish(describer.reachesNow ? task.now : undefined);
  const matched = entrants.map(({ analyses, crossStack }, policy) => {
    const analysis = analyses?.find(({ stack }) => stack === range.stack);
    const given = analysis?.findings ?? crossStack?.get(range.stack) ?? [];
    if (evaluator.share.index === 0) for (const found of given) spans.push(...asSpan(found, policy, range));
    return analysis?.matched ?? evaluator.matched[policy]?.size ?? 0;
  });
  const isNew = ({ policy }: { policy: number }): boolean => !entrants[policy]!.old;
  const describe = (list: Span[]): Report["findings"] => list.flatMap((span) => describer.finding(span) ?? []);
  const observed = sightings.filter(isNew).flatMap((sighting) => describer.sighting(sighting) ?? []);
  const result = { matched, findings: describe(spans.filter(isNew)), observed };
  if (entrants.every(({ old }) => !old)) return result;

  const olds = spans.filter((span) => !isNew(span));
  // One policy on each side is one policy in two versions, even if it was renamed.
  const nameOf = (policy: number): string => (entrants.length === 2 ? "" : entrants[policy]!.facts.name);
  const { added, removed, unchanged } = compareSpans(spans.filter(isNew), olds, nameOf);
  const undecided = describe(olds.filter(({ verdict }) => verdict !== "fail"));
  return { ...result, added: describe(added), removed: describe(removed), unchanged: describe(unchanged), undecided };
}

/** A finding that was made elsewhere. It has no span if it lies outside the stack's deployments. */
function asSpan(found: HistoryAnalysis["findings"][number], policy: number, range: Range): Span[] {
  const { from, to, address, movedFrom } = found;
  if (from < 1 || from > to || from > range.to) return [];
  const chain = address ? [address] : [];
  return [{ ...found, policy, to: Math.min(to, range.to), chain, introducedAt: movedFrom ? [] : [from] }];
}

function* deploymentsUpTo({ timeline }: StackView, last: number): Generator<DeploymentRow> {
  for (let from = 1; from <= last; from += PAGE) yield* timeline.deployments(from, Math.min(PAGE, last - from + 1));
}

const opaqueState = query((db) =>
  db
    .select({ position: states.position })
    .from(states)
    .where(and(eq(states.stream, sql.placeholder("stream")), isNull(states.resources)))
    .limit(1),
);

function hasOpaqueState({ db, stream }: StackView): boolean {
  return opaqueState(db).get({ stream: stream.id }) !== undefined;
}
