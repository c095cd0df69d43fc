// What callers are shown of policies and waivers. One that is limited to stacks sees only what applies to those.
import { Problem } from "../../model/problem.ts";
import { formatTime } from "../../model/time.ts";
import type { Level } from "../../replay/policy.ts";
import type { Caller } from "../access/caller.ts";
import { matchesStack } from "../access/stack-name.ts";
import type { Core } from "../core.ts";
import { replayPool } from "./pool.ts";
import { activePolicies, type PolicyRow, publish, versionsOf } from "./published.ts";
import { stacksOf } from "./ranges.ts";
import { builtIns, factsOf, resolvePolicies } from "./resolve.ts";
import type { PolicyChoice, PolicyFacts, PolicyVersion, WaiverView } from "./schemas.ts";
import { allWaivers, statusOf, type WaiverRow } from "./waivers.ts";

export async function listPolicies(
  core: Core,
  caller: Caller,
): Promise<{ published: PolicyVersion[]; builtIn: PolicyFacts[] }> {
  const builtIn = (await builtIns()).map(({ policy }) => factsOf(policy));
  return { published: viewVersions(core, caller, activePolicies(core.db)), builtIn };
}

export function listVersions(core: Core, caller: Caller, name: string): PolicyVersion[] {
  const versions = viewVersions(core, caller, versionsOf(core.db, name));
  if (versions.length === 0) throw new Problem("not-found", `${name} has never been published`);
  return versions;
}

export async function publishPolicies(
  core: Core,
  actor: string,
  { policies, ...settings }: { policies: PolicyChoice[]; stacks?: string[] | undefined; level?: Level | undefined },
): Promise<(PolicyFacts & { changed: boolean })[]> {
  const { chosen, analyzers } = await resolvePolicies(core, core.use(replayPool), policies);
  if (analyzers[0]) throw new Problem("invalid", `${analyzers[0].name} is an analyzer, which cannot be published`);
  const publications = await publish(core, actor, chosen, settings);
  return publications.map(({ policy, changed }) => ({ ...factsOf(policy), changed }));
}

export function listWaivers(core: Core, caller: Caller): WaiverView[] {
  const concerns = concernsCaller(core, caller);
  return allWaivers(core.db).flatMap((row) => (concerns(row.stack) ? viewWaiver(row, core.now()) : []));
}

export function viewWaiver(row: WaiverRow, now: number): WaiverView {
  const { id, policy, stack, address, reason, actor, created, expires } = row;
  const times = { created: formatTime(created), expires: formatTime(expires) };
  return { id, policy, stack, address: address ?? undefined, reason, actor, ...times, status: statusOf(row, now) };
}

function viewVersions(core: Core, caller: Caller, rows: PolicyRow[]): PolicyVersion[] {
  const concerns = concernsCaller(core, caller);
  return rows.flatMap(({ policy, version, time, actor, active }) => {
    const stacks = policy.stacks?.filter(concerns);
    return stacks?.length === 0 ? [] : { ...factsOf(policy), version, stacks, time: formatTime(time), actor, active };
  });
}

function concernsCaller(core: Core, caller: Caller): (glob: string) => boolean {
  if (!caller.stacks) return () => true;
  const visible = stacksOf(core, caller, undefined);
  return (glob) => glob === "*" || visible.some((stack) => matchesStack(glob, stack));
}
