import { and, desc, eq, lte } from "drizzle-orm";
import { Problem } from "../../model/problem.ts";
import { type Period, parsePeriod } from "../../model/time.ts";
import { authorize, type Caller, canSee } from "../access/caller.ts";
import { matchesStack } from "../access/stack-name.ts";
import type { Core } from "../core.ts";
import { deployments } from "../history/tables.ts";
import type { Range, Scope } from "./schemas.ts";

const isNumber = (text: string | undefined): boolean => /^\d+$/.test(text ?? "");

/** The ends of a scope that are times. */
export function periodOf({ since, until }: Scope, now: number): Period {
  return parsePeriod({ since: isNumber(since) ? undefined : since, until: isNumber(until) ? undefined : until }, now);
}

/** The stacks that names and globs stand for, among those that the caller may see. */
export function stacksOf(core: Core, caller: Caller, globs: string[] | undefined): string[] {
  const visible = core.history.stackNames().filter((name) => canSee(caller, name));
  for (const glob of globs ?? []) {
    if (visible.some((name) => matchesStack(glob, name))) continue;
    if (!/[*?{[]/.test(glob)) authorize(caller, "reader", glob);
    throw new Problem("not-found", `there is no stack named ${glob}; \`statetape stacks\` lists them`);
  }
  return visible.filter((name) => globs?.some((glob) => matchesStack(glob, name)) ?? true);
}

/** A time stands for the deployment that was then in force. */
export function rangesOf(core: Core, caller: Caller, scope: Scope): Range[] {
  const period = periodOf(scope, core.now());
  if (isNumber(scope.since) && isNumber(scope.until) && Number(scope.since) > Number(scope.until)) {
    throw new Problem("invalid", `the range ends (${scope.until}) before it starts (${scope.since})`);
  }
  return stacksOf(core, caller, scope.stacks).flatMap((stack) => {
    const stream = core.history.stack(stack);
    const last = core.history.timeline(stream).lastDeployment()?.number ?? 0;
    const inForce = (time: number): number =>
      core.db
        .select({ number: deployments.number })
        .from(deployments)
        .where(and(eq(deployments.stream, stream.id), lte(deployments.time, time)))
        .orderBy(desc(deployments.time), desc(deployments.number))
        .get()?.number ?? 0;
    const from = Math.max(1, period.since === undefined ? Number(scope.since ?? 1) : inForce(period.since - 1));
    const to = Math.min(last, period.until === undefined ? Number(scope.until ?? last) : inForce(period.until));
    return from <= to ? [{ stack, from, to }] : [];
  });
}

/** Ranges that a client gives. */
export function checkRanges(core: Core, caller: Caller, ranges: Range[]): Range[] {
  for (const { stack, from, to } of ranges) {
    authorize(caller, "reader", stack);
    if (from <= to && core.history.timeline(core.history.stack(stack)).numbered(to)) continue;
    throw new Problem("invalid", `${stack} has no deployments from ${from} to ${to}`);
  }
  return [...new Map(ranges.map((range) => [range.stack, range])).values()];
}
