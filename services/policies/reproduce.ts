import { Problem } from "../../model/problem.ts";
import type { Caller } from "../access/caller.ts";
import type { Core } from "../core.ts";
import { findReplay, resultOf } from "./recorded.ts";
import { type ReplayOptions, runReplay } from "./replay.ts";
import { factsOf, withBundles } from "./resolve.ts";
import type { Reproduction } from "./schemas.ts";

/** Runs a recorded replay again, from the bundles in the log and over the same deployments. */
export async function reproduce(core: Core, caller: Caller, id: string, options: ReplayOptions): Promise<Reproduction> {
  const { replay: recorded } = findReplay(core, caller, id);
  for (const { stack, to, last } of recorded.ranges) {
    if (core.history.timeline(core.history.stack(stack)).numbered(to)?.id === last) continue;
    throw new Problem("conflict", `earlier history has since been attached to ${stack}, so it is not the same history`);
  }
  const pinned = recorded.policies.flatMap((policy) => policy.pinned ?? []);
  if (pinned.length === 0) throw new Problem("invalid", "that replay ran only analyzers, which the log does not hold");
  const entrants = (await withBundles(core, pinned)).map((chosen) => ({
    facts: factsOf(chosen.policy),
    chosen,
    old: false,
  }));
  const ranges = recorded.ranges.map(({ last: _, ...range }) => range);
  const report = await runReplay(core, { entrants, ranges, period: {}, now: core.now() }, options);
  const differing = recorded.policies.flatMap(({ name, result, pinned }) =>
    pinned && resultOf(report, name) !== result ? name : [],
  );
  const skipped = recorded.policies.flatMap(({ name, pinned }) => (pinned ? [] : name));
  return { id, ...report, reproduced: differing.length === 0, differing, skipped };
}
