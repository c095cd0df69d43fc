import { parseJson } from "../../model/json.ts";
import { about } from "../../model/problem.ts";
import type { Caller } from "../access/caller.ts";
import type { Core } from "../core.ts";
import { gatePool } from "../policies/pool.ts";
import { readPlan } from "../record/files.ts";
import { validate } from "../validate.ts";
import { type GateRequest, gatePlan } from "./gate.ts";
import { type GateResult, gateOptions } from "./schemas.ts";

interface Upload {
  stack?: string | undefined;
  /** The options as JSON, then the plan. */
  body: Buffer;
  optionBytes: number;
  /** Names of policies, for a caller that sends the plan alone. */
  names: string[] | undefined;
  signal: AbortSignal;
}

export async function receivePlan(
  core: Core,
  caller: Caller,
  { stack, body, optionBytes, names, signal }: Upload,
): Promise<GateResult> {
  const text = body.toString("utf8", 0, optionBytes) || "{}";
  const options = validate(
    gateOptions,
    about("the options", () => parseJson(text)),
    "the options",
  );
  if (names) options.policies = [...(options.policies ?? []), ...names.map((name) => ({ name }))];
  // Its thread starts while the plan is being read.
  if (options.policies?.length) core.use(gatePool);
  const bytes = body.subarray(optionBytes);
  const plan = about("the plan", () => readPlan(bytes));
  const analyze: GateRequest["analyze"] = async (sources) =>
    (await import("../analyzers/analyze.ts")).analyzePlan(sources, bytes, stack);
  return gatePlan(core, caller, { ...options, stack, plan, analyze, signal });
}
