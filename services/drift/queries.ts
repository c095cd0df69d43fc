import { covers, rulesAt } from "../../model/drift/ignore.ts";
import { type Standing, standingOf } from "../../model/drift/status.ts";
import type { Finding, Tracker } from "../../model/drift/tracker.ts";
import { formatTime, type Period } from "../../model/time.ts";
import type { Caller } from "../access/caller.ts";
import type { Core } from "../core.ts";
import type { StackView } from "../history/stack-view.ts";
import { decisionsOf, standingRules } from "./decisions.ts";
import { ABANDONED, isAbandoned, lastLease } from "./lease.ts";
import { positionOf, type Series, seriesOf } from "./looks.ts";
import { gravest, optionalTime, Presenter } from "./presenter.ts";
import type { CheckSeries, FindingView, Result, RuleView, Summary } from "./schemas.ts";
import { driftStackSettings } from "./settings.ts";
import { track } from "./tracking.ts";

/** Who asks about which stack. */
export interface Question {
  core: Core;
  caller: Caller;
  stack: string;
}

const SLICE = 200;

/** The latest result, or that of the check with the version `upTo`. */
export async function resultOf(question: Question, upTo?: number): Promise<Result> {
  const { core, caller, stack } = question;
  const tracker = await track(core, stack, upTo);
  const standing = standingOf(tracker);
  const open = [...tracker.open.values()].sort((a, b) => (a.differing.address < b.differing.address ? -1 : 1));
  const differing = standing.look?.assessment.differing ?? [];
  const findings = await present(question, open, (presenter, finding) => presenter.finding(finding));
  const muted = await present(question, differing, (presenter, each) => presenter.muted(tracker, each));
  return core.history.read(stack, (view) => ({
    ...summarise({ core, caller, view }, tracker, standing),
    findings,
    unchecked: standing.unchecked.map(({ address, reason }) => ({ address, reason: view.redactor.text(reason) })),
    muted: muted.flat(),
  }));
}

export async function summaryOf({ core, caller, stack }: Question): Promise<Summary> {
  const tracker = await track(core, stack);
  return core.history.read(stack, (view) => summarise({ core, caller, view }, tracker, standingOf(tracker)));
}

/** Those that were open at some time in a period, newest first. */
export async function findingsIn(question: Question, { since = 0, until = Infinity }: Period): Promise<FindingView[]> {
  const { findings } = await track(question.core, question.stack);
  const near = findings.filter(({ firstSeen, end }: Finding) => firstSeen <= until && (end?.time ?? Infinity) >= since);
  const shown = await present(question, near.reverse(), (presenter, finding) => presenter.finding(finding));
  return shown.filter(({ ended }) => !ended || Date.parse(ended.time) >= since);
}

/** Newest first. */
export async function checksIn(question: Question, { since = 0, until = Infinity }: Period): Promise<CheckSeries[]> {
  const { core, stack } = question;
  const tracker = await track(core, stack);
  const stream = core.history.stack(stack);
  const { rules } = decisionsOf(core.history, stream);
  const near = seriesOf(core.history, stream).filter(
    (each) => each.refreshed && each.time <= until && each.lastTime >= since,
  );
  const describe = (presenter: Presenter, series: Series, { redactor }: StackView): CheckSeries[] => {
    const { version, source, actor, count, time, lastTime } = series;
    const assessment = series.assessment();
    // A series can have grown since it was tracked.
    const drifted = tracker.drifted.get(series.lastVersion) ?? tracker.drifted.get(version);
    if (!assessment || drifted === undefined) return [];
    const { checked, failure } = assessment;
    const inForce = rulesAt(rules, series.lastRecordedAt);
    const unchecked = assessment.unchecked.filter((each) => !inForce.some((rule) => covers(rule, each, []))).length;
    return [
      {
        ...{ version, source, actor, count, checked, drifted, unchecked },
        status: drifted > 0 ? "drifted" : failure || unchecked > 0 ? "unknown" : "clean",
        first: formatTime(time),
        last: formatTime(lastTime),
        deployment: presenter.deploymentAt({ state: series.state ?? undefined, time }),
        failure: failure && redactor.text(failure),
      },
    ];
  };
  return (await present(question, near.reverse(), describe)).flat();
}

export function rulesOf({ core, stack }: Question): Promise<RuleView[]> {
  return core.history.read(stack, ({ history, stream, redactor }) =>
    standingRules(history, stream).map(({ id, origin, type, address, path, reason, actor, since, expires }) => ({
      ...{ id, origin, type, address, actor },
      path: path && redactor.text(path),
      reason: redactor.text(reason),
      created: formatTime(since),
      expires: optionalTime(expires),
      expired: (expires ?? Infinity) <= core.now(),
    })),
  );
}

async function present<T, Shown>(
  { core, caller, stack }: Question,
  items: T[],
  show: (presenter: Presenter, item: T, view: StackView) => Shown,
): Promise<Shown[]> {
  const shown: Shown[] = [];
  for (let at = 0; at < items.length; at += SLICE) {
    if (at > 0) await new Promise(setImmediate);
    await core.history.read(stack, (view) => {
      const presenter = new Presenter(view, caller);
      shown.push(...items.slice(at, at + SLICE).map((item) => show(presenter, item, view)));
    });
  }
  return shown;
}

function summarise(
  { core, caller, view }: { core: Core; caller: Caller; view: StackView },
  tracker: Tracker,
  standing: Standing,
): Summary {
  const { stream, timeline, redactor } = view;
  const { look, unchecked } = standing;
  const lease = lastLease(core, stream);
  const cutOff = lease && lease.time > (look?.recordedAt ?? 0) && isAbandoned(core, stream, lease) ? lease : undefined;
  const failure = cutOff ? ABANDONED : look?.assessment.failure;
  const isBehind = look !== undefined && positionOf(timeline, look) < (timeline.state()?.position ?? 0);
  return {
    stack: stream.name,
    status: cutOff ? "unknown" : standing.status,
    time: optionalTime(look?.time),
    source: look?.source,
    deployment: look && new Presenter(view, caller).deploymentAt(look),
    stale: isBehind || (look !== undefined && /apply/i.test(timeline.lock()?.operation ?? "")),
    checked: look?.assessment.checked ?? 0,
    failure: failure && redactor.text(failure),
    lastGood: optionalTime(standing.lastGood),
    unknownSince: optionalTime(standing.unknownSince ?? cutOff?.time),
    schedule: core.config.stack(stream.name, driftStackSettings).drift?.schedule,
    severity: gravest(tracker.open.values()),
    counts: { findings: tracker.open.size, unchecked: unchecked.length },
  };
}
