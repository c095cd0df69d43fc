// From what a request names or carries, to policies that can be run.
import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { Problem } from "../../model/problem.ts";
import type { Bundle } from "../../replay/bundle.ts";
import { type Description, readDescriptions, refuseRepeatedNames } from "../../replay/description.ts";
import { matchesGlob } from "../../replay/glob.ts";
import { describePolicies } from "../../replay/guest/runtime.ts";
import { ownBundle } from "../../replay/own-bundles.ts";
import { type AnalyzerSource, configuredAnalyzers } from "../analyzers/sources.ts";
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import { configure, settingsFor } from "./configure.ts";
import type { Pinned } from "./events.ts";
import type { Pool } from "./pool.ts";
import { activePolicies, type Chosen, storedBundle, versionsOf } from "./published.ts";
import type { PolicyChoice, PolicyFacts } from "./schemas.ts";

export interface Resolved {
  chosen: Chosen[];
  /** Named in the server's configuration. */
  analyzers: AnalyzerSource[];
}

const descriptions = new LRUCache<string, Description[]>({ max: 256 });
let catalogue: Promise<Chosen[]> | undefined;

/** They have a bundle too, so that one which is published or recorded stays the same through an upgrade. */
export function builtIns(): Promise<Chosen[]> {
  catalogue ??= import("../../replay/builtin/index.ts").then(({ default: policies }) => {
    const bundle = ownBundle("built-in");
    const hash = hashOf(bundle);
    const described = readDescriptions(describePolicies(policies));
    return described.map((each) => ({ policy: { ...each, hash, builtIn: true }, bundle, trusted: true }));
  });
  return catalogue;
}

/** Finds the bundles of policies that the log names. */
export async function withBundles(core: Core, policies: Pinned[]): Promise<Chosen[]> {
  const own = policies.some(({ builtIn }) => builtIn) ? (await builtIns())[0]!.policy.hash : undefined;
  const bundles = new Map(
    [...new Set(policies.map(({ hash }) => hash))].map((hash) => [hash, storedBundle(core, hash)]),
  );
  return policies.map((policy) => ({ policy, bundle: bundles.get(policy.hash)!, trusted: policy.hash === own }));
}

export async function resolvePolicies(core: Core, pool: Pool, choices: PolicyChoice[]): Promise<Resolved> {
  await core.log.transport.catchUp(SYSTEM);
  const analyzers: AnalyzerSource[] = [];
  const byName = new Map<string, Chosen>();
  const unused = new Set(choices.flatMap(({ config = {} }) => Object.keys(config)));
  const found = await Promise.all(
    choices.map((choice) => ("bundle" in choice ? uploaded(pool, choice) : named(core, choice.name))),
  );
  for (const [index, choice] of choices.entries()) {
    if ("name" in choice && found[index]!.length === 0) {
      analyzers.push(...((await configuredAnalyzers(core, choice.name)) ?? missing(choice.name)));
    }
    for (const { policy, ...rest } of found[index]!) {
      const other = byName.get(policy.name)?.policy;
      if (other && other.hash !== policy.hash) throw new Problem("invalid", `two policies are named ${policy.name}`);
      for (const name of settingsFor(policy, choice.config ?? {})) unused.delete(name);
      byName.set(policy.name, { policy: configure(policy, choice.config ?? {}), ...rest });
    }
  }
  if (unused.size > 0) throw new Problem("invalid", `none of these policies has the setting ${[...unused].join(", ")}`);
  return { chosen: [...byName.values()], analyzers };
}

export function factsOf({ name, hash, version, description, severity, level, config }: PolicyFacts): PolicyFacts {
  return { name, hash, version, description, severity, level, config };
}

/** What a policy that checked nothing has to say. */
export function notApplicable({ policy: { types } }: Chosen): string {
  const listed = types.length > 4 ? [...types.slice(0, 3), `${types.length - 3} more`] : types;
  return `not applicable: no resource has its type (${listed.join(", ")})`;
}

/** A published policy hides a built-in of the same name. */
async function named(core: Core, name: string): Promise<Chosen[]> {
  const [, base, version] = /^(.+)@(\d+)$/.exec(name) ?? [];
  const rows = base
    ? versionsOf(core.db, base).filter((row) => row.version === Number(version))
    : activePolicies(core.db).filter((row) => matchesGlob(name, row.name));
  const published = await withBundles(
    core,
    rows.map(({ policy }) => policy),
  );
  if (base || (published.length > 0 && !name.includes("*"))) return published;
  const isWanted = ({ policy }: Chosen): boolean =>
    matchesGlob(name, policy.name) && !rows.some((row) => row.name === policy.name);
  return [...published, ...(await builtIns()).filter(isWanted)];
}

async function uploaded(
  pool: Pool,
  { bundle, file }: { bundle: Bundle; file?: string | undefined },
): Promise<Chosen[]> {
  const chosen = await policiesIn(pool, bundle).catch((error) => {
    const lacksPlace = error instanceof Problem && file !== undefined && !/^\S+:\d+: /.test(error.message);
    throw lacksPlace ? new Problem(error.kind, `${file}: ${error.message}`) : error;
  });
  if (chosen.length > 0) return chosen;
  throw new Problem("invalid", `${file ?? "the bundle"} has no policy: write \`export default policy({ … })\``);
}

async function policiesIn(pool: Pool, { code, map }: Bundle): Promise<Chosen[]> {
  const [bundle, digest] = [{ code, map }, hashOf({ code, map })];
  const found = descriptions.get(digest) ?? readDescriptions(await pool.run("describe", bundle));
  refuseRepeatedNames(found);
  descriptions.set(digest, found);
  return found.map((description) => ({ policy: { ...description, hash: digest }, bundle }));
}

function missing(name: string): never {
  const hint = "`statetape policy list` shows the names";
  throw new Problem("not-found", `${name} is not a file, a folder, or a published or built-in policy; ${hint}`);
}

function hashOf({ code, map }: Bundle): string {
  return hash("sha256", JSON.stringify([code, map]));
}
