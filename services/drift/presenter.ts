// Findings as readers see them. Every value and every text passes the stack's redactor here.
import { type Differing, valuesOf } from "../../model/drift/assessment.ts";
import { type Difference, isReal } from "../../model/drift/difference.ts";
import { rowAt } from "../../model/drift/explain.ts";
import type { Finding, Look, Tracker } from "../../model/drift/tracker.ts";
import { ANY, formatPath, type Path, valueAt } from "../../model/path.ts";
import { formatTime } from "../../model/time.ts";
import { type Attributes, Secret } from "../../model/value.ts";
import { SEVERITIES, type Severity } from "../../replay/policy.ts";
import { type Caller, canSee } from "../access/caller.ts";
import type { StackView } from "../history/stack-view.ts";
import { endingOf } from "./endings.ts";
import { positionOf } from "./looks.ts";
import type { FindingView, MutedView } from "./schemas.ts";
import { endOf } from "./writes.ts";

type Sides = Pick<Differing, "stored" | "observed">;

export function gravest(findings: Iterable<Finding>): Severity | undefined {
  const broken = new Set(
    [...findings].flatMap(({ differing }) => differing.violations?.map((each) => each.severity) ?? []),
  );
  return SEVERITIES.findLast((severity) => broken.has(severity));
}

export function optionalTime(time: number | undefined): string | undefined {
  return time === undefined ? undefined : formatTime(time);
}

export class Presenter {
  constructor(
    private readonly view: StackView,
    private readonly caller: Caller,
  ) {}

  finding(finding: Finding): FindingView {
    const { id, differing, differences, first } = finding;
    const { address, type, kind, violations = [] } = differing;
    return {
      ...{ id, address, type, kind },
      note: noteOn(finding),
      attributes: kind === "changed" ? unique(this.#changes(differing, differences)) : [],
      severity: gravest([finding]),
      violations: violations.map((each) => ({ ...each, message: this.view.redactor.text(each.message) })),
      lostTo: this.#lostTo(finding),
      deployment: this.deploymentAt(first.look),
      lastClean: optionalTime(finding.lastClean),
      firstSeen: formatTime(finding.firstSeen),
      lastSeen: formatTime(finding.look.time),
      changes: finding.changes.map(formatTime),
      ended: this.#ended(finding),
    };
  }

  muted(tracker: Tracker, differing: Differing): MutedView[] {
    const changes = this.#changes(differing, differing.differences);
    return differing.differences.flatMap((difference, index): MutedView[] => {
      const change = { address: differing.address, ...changes[index]! };
      if (!isReal(difference)) {
        const by = difference.by?.map(({ address, stack }) => {
          if (stack === undefined) return address;
          return canSee(this.caller, stack) ? `${address} in ${stack}` : "a resource in another stack";
        });
        return [{ ...change, class: difference.class, rule: difference.rule, by }];
      }
      const muting = tracker.muting(differing, difference);
      if (!muting) return [];
      const rule = "id" in muting ? muting.id : "accepted";
      return [{ ...change, class: "ignored", rule, reason: this.view.redactor.text(muting.reason) }];
    });
  }

  deploymentAt(look: Pick<Look, "state" | "time">): number | undefined {
    const { timeline } = this.view;
    const state = timeline.state(positionOf(timeline, look));
    return state && timeline.deployment(state.deployment)!.number;
  }

  #changes(differing: Differing, differences: Difference[]): FindingView["attributes"] {
    const { redactor } = this.view;
    // Items shift between the two sides, so a mark on one item covers them all.
    const marks = redactor.marks(differing).map((mark) => mark.map((step) => (typeof step === "number" ? ANY : step)));
    const hide = (side: Attributes): Attributes => redactor.value(side, marks) as Attributes;
    const shown = { stored: hide(differing.stored), observed: hide(differing.observed) };
    return differences.map((difference) => changeOf(shown, difference, (name) => redactor.reveals(name)));
  }

  #lostTo({ first, lastClean = 0 }: Finding): FindingView["lostTo"] {
    const { history } = this.view;
    const update = first.differing.lostTo;
    // A child that was seen after the update survived it.
    if (!update || update.time < lastClean || !canSee(this.caller, update.stack)) return undefined;
    const stream = history.store.stream(update.stack);
    const deployment = stream && history.timeline(stream).deployment(update.deployment);
    return (
      deployment && { ...update, deployment: deployment.number, actor: deployment.actor, time: formatTime(update.time) }
    );
  }

  #ended(finding: Finding): FindingView["ended"] {
    const { end } = finding;
    if (!end) return undefined;
    if (end.how !== "cleared")
      return { ...end, time: formatTime(end.time), reason: this.view.redactor.text(end.reason) };
    const { how, deployment } = endingOf(this.view, finding, end.look);
    const time = deployment ? Math.max(finding.look.time, Math.min(endOf(deployment), end.time)) : end.time;
    return { how, time: formatTime(time), deployment: deployment?.number, actor: deployment?.actor };
  }
}

/** An item that is still real drift, in a list that children can write to, is a child that nothing manages. */
function noteOn({ differing: { type, observed, note }, differences }: Finding): string | undefined {
  const lists = differences
    .filter(({ item, path }) => item === "added" && rowAt({ type, attributes: observed }, path)?.form === "list")
    .map(({ path }) => `${path[0]} has an unmanaged child, which no resource declares`);
  return [...new Set(lists), note ?? []].flat().join("; ") || undefined;
}

/** A path neither leads into a secret nor is named by one: it stops at what holds it. */
function changeOf(
  shown: Sides,
  difference: Difference,
  reveals: (name: string) => boolean,
): FindingView["attributes"][number] {
  const { path, storedPath = path } = difference;
  const stopsAt = (depth: number): boolean =>
    valueAt(shown.stored, storedPath.slice(0, depth)) instanceof Secret ||
    valueAt(shown.observed, path.slice(0, depth)) instanceof Secret ||
    (depth > 0 && reveals(String(path[depth])));
  const stop = path.findIndex((_, depth) => stopsAt(depth));
  const cut = (whole: Path): Path => (stop < 0 ? whole : whole.slice(0, stop));
  const seen = stop < 0 ? difference : { ...difference, path: cut(path), storedPath: cut(storedPath), item: undefined };
  const { before = null, after = null } = path.length === 0 ? {} : valuesOf(shown, seen);
  return { path: formatPath(seen.path), before, after };
}

function unique(changes: FindingView["attributes"]): FindingView["attributes"] {
  return [...new Map(changes.map((change) => [JSON.stringify(change), change])).values()];
}
