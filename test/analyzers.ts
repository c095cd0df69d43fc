import { join } from "node:path";
import { analyzeHistory, analyzePlan } from "../services/analyzers/analyze.ts";
import { findAnalyzers } from "../services/analyzers/sources.ts";
import { folderWith, openApp, ROOT } from "./harness.ts";
import { toolEnv } from "./lab.ts";
import { stateOf } from "./states.ts";

// Analyzers look for their programs on this process's path.
process.env.PATH = toolEnv.PATH;

export const example = (name) => join(ROOT, "examples/analyzers", name);

const sourcesOf = async (policy) =>
  (await findAnalyzers([typeof policy === "string" ? policy : folderWith(policy)])).analyzers;

/** `policy` is a path, or the files of a folder. */
export const analyze = async (app, policy, ranges = [{ stack: "s" }]) =>
  analyzeHistory(await sourcesOf(policy), app.client, ranges);

export const gate = async (policy, plan, stack) =>
  analyzePlan(await sourcesOf(policy), Buffer.from(JSON.stringify(plan)), stack);

/** An app whose stack `s` has one deployment for each map of attributes by address. */
export async function appWith(...deployments) {
  const app = await openApp();
  for (const [index, resources] of deployments.entries())
    await app.write("s", stateOf(resources, { serial: index + 1 }));
  return app;
}

/** A plan from `[address, before, after, more members of its change]`. */
export function planOf(...changes) {
  const resource_changes = changes.map(([address, before, after, more]) => {
    const [type, name] = address.split(".");
    const same = JSON.stringify(before) === JSON.stringify(after);
    const actions = [!before ? "create" : !after ? "delete" : same ? "no-op" : "update"];
    return { address, mode: "managed", type, name, change: { actions, before, after, ...more } };
  });
  return { format_version: "1.2", resource_changes };
}

/** Findings as `verdict address from-to`, or `verdict address introduced`. */
export const brief = (analyses) =>
  analyses
    .flatMap(({ findings }) => findings)
    .map(({ verdict, address, from, to, introduced }) =>
      [verdict, address, from ? `${from}-${to}` : introduced && "introduced"].filter(Boolean).join(" "),
    )
    .sort();
