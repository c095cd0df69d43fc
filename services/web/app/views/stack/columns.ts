import { ACTIONS } from "../../../../../model/resource.ts";
import type { CheckSeries } from "../../../../drift/schemas.ts";
import type { Deployment } from "../../parts/changes.tsx";

const MAX_COLUMNS = 150;
const BEST_TO_WORST = [undefined, "clean", "unknown", "drifted"];

/** One deployment on the timeline, or in a long history several in a row. */
export interface Column {
  first: number;
  deployments: number;
  changes: Deployment["changes"];
  size: number;
  failed: boolean;
  /** The worst that a check found after them. */
  drift?: CheckSeries["status"];
}

export function columnsOf(last: number, deployments: Deployment[], checks: CheckSeries[]): Column[] {
  const width = Math.ceil(last / MAX_COLUMNS);
  const columns = Array.from({ length: Math.ceil(last / width) }, (_, index): Column => {
    const before = index * width;
    return { first: before + 1, deployments: Math.min(width, last - before), changes: {}, size: 0, failed: false };
  });
  const columnOf = (number: number): Column | undefined => columns[Math.floor((number - 1) / width)];
  for (const { number, outcome, changes } of deployments) {
    const column = columnOf(number);
    if (!column) continue;
    column.failed ||= ["failed", "blocked", "interrupted"].includes(outcome);
    for (const action of ACTIONS) {
      column.changes[action] = (column.changes[action] ?? 0) + (changes[action] ?? 0);
      column.size += changes[action] ?? 0;
    }
  }
  for (const { deployment = 0, status } of checks) {
    const column = columnOf(deployment);
    if (column && BEST_TO_WORST.indexOf(status) > BEST_TO_WORST.indexOf(column.drift)) column.drift = status;
  }
  return columns;
}
