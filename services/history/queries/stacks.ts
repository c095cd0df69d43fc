import type { Claims, Outcome, Source } from "../../../model/events.ts";
import { Problem } from "../../../model/problem.ts";
import type { Action } from "../../../model/resource.ts";
import { formatTime } from "../../../model/time.ts";
import { type Caller, canSee } from "../../access/caller.ts";
import { mapInSlices, type Sliced } from "../../pacer.ts";
import type { History } from "../history.ts";
import type { StackView } from "../stack-view.ts";
import type { DeploymentRow, StateRow } from "../timeline.ts";
import { numericCursor, type Page, type PageRequest, pageOfSorted, toPage } from "./page.ts";

interface StateFacts {
  /** Missing if there is no state, or if it is opaque. */
  resources?: number | undefined;
  opaque: boolean;
  serial?: number | undefined;
  lineage?: string | undefined;
}

export interface StackSummary extends StateFacts {
  name: string;
  deployments: number;
  version: number;
  last?: { time: string; actor: string; outcome: Outcome } | undefined;
  lock?: { id: string; actor: string; who: string; operation: string; time: string } | undefined;
}

export interface DeploymentSummary extends StateFacts {
  number: number;
  id: string;
  time: string;
  finished?: string | undefined;
  approximate: boolean;
  actor: string;
  source: Source;
  outcome: Outcome;
  claims: Claims;
  changes: Partial<Record<Action, number>>;
}

export function visibleStacks(history: History, caller: Caller): string[] {
  return history.stackNames().filter((name) => canSee(caller, name));
}

export function listStacks(history: History, caller: Caller, request: PageRequest): Page<StackSummary> {
  const { items, next } = pageOfSorted(visibleStacks(history, caller).sort(), request, (name) => name);
  return { items: items.map((name) => describeStack(history, name)), next };
}

export function describeStack(history: History, name: string): StackSummary {
  const stream = history.stack(name);
  const timeline = history.timeline(stream);
  const [last, lock] = [timeline.lastDeployment(), timeline.lock()];
  return {
    name,
    deployments: last?.number ?? 0,
    version: stream.version,
    ...factsOf(timeline.state()),
    last: last && { time: formatTime(last.time), actor: last.actor, outcome: last.outcome },
    lock: lock && {
      id: lock.id,
      actor: lock.actor,
      who: lock.who,
      operation: lock.operation,
      time: formatTime(lock.time),
    },
  };
}

export function* listDeployments(
  view: StackView,
  request: PageRequest & { order: "oldest" | "newest" },
): Sliced<Page<DeploymentSummary>> {
  const { timeline } = view;
  const [cursor, limit] = [numericCursor(request), request.limit + 1];
  const rows =
    request.order === "newest"
      ? timeline.deploymentsBefore(cursor, limit)
      : timeline.deployments((cursor ?? 0) + 1, limit);
  const { items, next } = toPage(rows, request, (row) => row.number);
  return { items: yield* mapInSlices(items, (row) => describeDeployment(view, row)), next };
}

export function findDeployment(
  { timeline, stream }: Pick<StackView, "timeline" | "stream">,
  numberOrId: string,
): DeploymentRow {
  const row =
    timeline.deployment(numberOrId) ?? (/^\d+$/.test(numberOrId) ? timeline.numbered(Number(numberOrId)) : undefined);
  if (!row) throw new Problem("not-found", `${stream.name} has no deployment ${numberOrId}`);
  return row;
}

export function describeDeployment(
  { timeline, revisions, redactor }: StackView,
  row: DeploymentRow,
): DeploymentSummary {
  const { number, id, approximate, actor, source, outcome, position } = row;
  return {
    number,
    id,
    time: formatTime(row.time),
    finished: row.finished === null ? undefined : formatTime(row.finished),
    approximate,
    actor,
    source,
    outcome,
    claims: Object.fromEntries(Object.entries(row.claims).map(([name, text]) => [name, redactor.text(text)])),
    ...factsOf(timeline.state(position)),
    changes: revisions.countBetween(timeline.positionBefore(number), position),
  };
}

function factsOf(state: StateRow | undefined): StateFacts {
  const { resources, serial, lineage } = state ?? {};
  return {
    resources: resources ?? undefined,
    opaque: resources === null,
    serial: serial ?? undefined,
    lineage: lineage ?? undefined,
  };
}
