import { existsSync, writeFileSync } from "node:fs";
import { Client } from "../../api/client.ts";
import type { GateResult } from "../../gate/schemas.ts";
import { type CheckRequest, checkPlan } from "../../gate/send.ts";
import { gateText } from "../../gate/text.ts";
import { deadline } from "./journal.ts";

const EMPTY_PLAN = Buffer.from('{"format_version": "1.2", "resource_changes": []}');

/** With the id of a run, the verdict is logged in its deployment. */
export type Gate = (plan: Buffer, run?: string) => Promise<GateResult>;

export interface GateChoices extends Omit<CheckRequest, "plan"> {
  /** A file to write the result to. */
  markdown?: string | undefined;
  signal: AbortSignal;
  show(lines: string[]): void;
}

/** The gate of one run. Open it while the tool is still planning, and it is ready when the plan is. */
export async function openGate({ send }: Client, { markdown, signal, show, ...request }: GateChoices): Promise<Gate> {
  const until = (end: AbortSignal): Client => new Client((path, init) => send(path, { ...init, signal: end }));
  // Whatever is wrong will be reported by the real check.
  await rehearse(until(deadline()), request).catch(() => {});
  return async (plan, run) => {
    const result = await checkPlan(until(signal), { ...request, plan, run });
    // The tool has just said what the plan changes.
    show(gateText(result).slice(1));
    if (markdown) writeFileSync(markdown, (await import("../../gate/formats.ts")).formatGate("markdown", result));
    return result;
  };
}

/** Checking an empty plan starts the bundler and the sandbox. Other programs would only be run twice. */
async function rehearse(client: Client, request: Omit<CheckRequest, "plan">): Promise<void> {
  const paths = request.policies?.filter((policy) => existsSync(policy)) ?? [];
  const found = paths.length > 0 ? await (await import("../../analyzers/sources.ts")).findAnalyzers(paths) : undefined;
  if (!found?.analyzers.length) await checkPlan(client, { ...request, plan: EMPTY_PLAN });
}
