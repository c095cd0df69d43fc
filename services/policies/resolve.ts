// From what a request names or carries, to policies that can be run.
import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { Problem } from "../../model/problem.ts";
import { type Bundle, bundleOwn } from "../../replay/bundle.ts";
import type { Description } from "../../replay/description.ts";
import { matchesGlob } from "../../replay/glob.ts";
import { type AnalyzerSource, configuredAnalyzers } from "../analyzers/sources.ts";
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import { configure, settingsFor } from "./configure.ts";
import type { Pool } from "./pool.ts";
import { activePolicies, type Chosen, versionsOf, withBundles } from "./published.ts";
import type { PolicyChoice, PolicyFacts } from "./schemas.ts";

export interface Resolved {
  chosen: Chosen[];
  /** Named in the server's configuration. */
  analyzers: AnalyzerSource[];
}

const descriptions = new LRUCache<string, Description[]>({ max: 256 });
let builtInBundle: Promise<Bundle> | undefined;

export async function builtIns(pool: Pool): Promise<Chosen[]> {
  builtInBundle ??= bundleOwn("replay/builtin/index.ts");
  const chosen = await policiesIn(pool, await builtInBundle);
  return chosen.map(({ policy, bundle }) => ({ policy: { ...policy, builtIn: true }, bundle }));
}

export async function resolvePolicies(core: Core, pool: Pool, choices: PolicyChoice[]): Promise<Resolved> {
  await core.log.transport.catchUp(SYSTEM);
  const analyzers: AnalyzerSource[] = [];
  const byName = new Map<string, Chosen>();
  const unused = new Set(choices.flatMap(({ config = {} }) => Object.keys(config)));
  const found = await Promise.all(
    choices.map((choice) => ("bundle" in choice ? uploaded(pool, choice) : named(core, pool, choice.name))),
  );
  for (const [index, choice] of choices.entries()) {
    if ("name" in choice && found[index]!.length === 0) {
      analyzers.push(...((await configuredAnalyzers(core, choice.name)) ?? missing(choice.name)));
    }
    for (const { policy, bundle } of found[index]!) {
      const other = byName.get(policy.name)?.policy;
      if (other && other.hash !== policy.hash) throw new Problem("invalid", `two policies are named ${policy.name}`);
      for (const name of settingsFor(policy, choice.config ?? {})) unused.delete(name);
      byName.set(policy.name, { policy: configure(policy, choice.config ?? {}), bundle });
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
async function named(core: Core, pool: Pool, name: string): Promise<Chosen[]> {
  const [, base, version] = /^(.+)@(\d+)$/.exec(name) ?? [];
  const rows = base
    ? versionsOf(core.db, base).filter((row) => row.version === Number(version))
    : activePolicies(core.db).filter((row) => matchesGlob(name, row.name));
  const published = withBundles(
    core,
    rows.map(({ policy }) => policy),
  );
  if (base || (published.length > 0 && !name.includes("*"))) return published;
  const isWanted = ({ policy }: Chosen): boolean =>
    matchesGlob(name, policy.name) && !rows.some((row) => row.name === policy.name);
  return [...published, ...(await builtIns(pool)).filter(isWanted)];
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
  const [bundle, digest] = [{ code, map }, hash("sha256", code + map)];
  const found = descriptions.get(digest) ?? (await pool.run("describe", bundle));
  const repeated = found.find(({ name }, index) => found.findIndex((other) => other.name === name) < index);
  if (repeated) throw new Problem("invalid", `two policies are named ${repeated.name}`);
  descriptions.set(digest, found);
  return found.map((description) => ({ policy: { ...description, hash: digest }, bundle }));
}

function missing(name: string): never {
  const hint = "`statetape policy list` shows the names";
  throw new Problem("not-found", `${name} is not a file, a folder, or a published or built-in policy; ${hint}`);
}
