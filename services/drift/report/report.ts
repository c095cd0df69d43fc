import type { Status } from "../../../model/drift/status.ts";
import { formatTime, type Period, viewPeriod } from "../../../model/time.ts";
import type { Caller } from "../../access/caller.ts";
import type { Core } from "../../core.ts";
import { Pacer } from "../../pacer.ts";
import { findingsIn, summaryOf } from "../queries.ts";
import type { Report, Summary } from "../schemas.ts";

export async function summariesOf(core: Core, caller: Caller, stacks: string[]): Promise<Summary[]> {
  const summaries: Summary[] = [];
  const pacer = new Pacer();
  for (const stack of stacks) {
    summaries.push(await summaryOf({ core, caller, stack }));
    await pacer.pause();
  }
  return summaries;
}

/** Having no stack to look at is not clean either. */
export function worstOf(summaries: Summary[]): Status {
  const has = (status: Status): boolean => summaries.some((each) => each.status === status);
  return has("drifted") ? "drifted" : has("unknown") || summaries.length === 0 ? "unknown" : "clean";
}

export async function buildReport(core: Core, caller: Caller, stacks: string[], period: Period): Promise<Report> {
  const summaries = await summariesOf(core, caller, stacks);
  const findings: Report["findings"] = [];
  for (const stack of stacks) {
    for (const finding of await findingsIn({ core, caller, stack }, period)) findings.push({ stack, ...finding });
  }
  return {
    generated: formatTime(core.now()),
    ...viewPeriod(period),
    status: worstOf(summaries),
    stacks: summaries,
    findings,
  };
}
