import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { stringifyJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import type { Client } from "../api/client.ts";
import type { GateOptions, GateResult } from "./schemas.ts";

export interface CheckRequest extends Pick<GateOptions, "unknown" | "block" | "run"> {
  stack?: string | undefined;
  plan: Uint8Array;
  /** Files, folders and names, as on the command line. None means the published policies. */
  policies?: string[] | undefined;
  /** `NAME=VALUE` settings for those policies. */
  set?: string[] | undefined;
}

/** Sends a plan to the gate, with the policies that are bundled here and the findings of those that run here. */
export async function checkPlan(
  client: Client,
  { stack, plan, policies = [], set, unknown, block, run }: CheckRequest,
): Promise<GateResult> {
  const options: GateOptions = { unknown, block, run };
  if (set && policies.length === 0) throw new Problem("invalid", "--set needs the policies that it is for to be named");
  if (policies.length > 0) {
    const { choosePolicies } = await import("../policies/choose.ts");
    const chosen = await choosePolicies(policies, { set });
    options.policies = chosen.policies;
    if (chosen.analyzers.length > 0) {
      const { analyzePlan } = await import("../analyzers/analyze.ts");
      options.analyses = await analyzePlan(chosen.analyzers, plan, stack);
    }
  }
  const line = Buffer.from(`${stringifyJson(options)}\n`);
  const input = { query: { options: line.length }, bytes: Buffer.concat([line, plan]) };
  return (await (stack === undefined
    ? client.call("POST /checks", input)
    : client.call("POST /stacks/{stack}/checks", { ...input, params: { stack } }))) as GateResult;
}

/** `-` is standard input. */
export async function readPlanFile(file: string): Promise<Buffer> {
  try {
    return await (file === "-" ? buffer(process.stdin) : readFile(file));
  } catch (error) {
    throw new Problem("invalid", `cannot read the plan: ${(error as Error).message}`);
  }
}
