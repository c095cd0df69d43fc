import { writeFileSync } from "node:fs";
import { findAnalyzers } from "../../analyzers/sources.ts";
import { Client } from "../../api/client.ts";
import { formatGate } from "../../gate/formats.ts";
import type { GateResult } from "../../gate/schemas.ts";
import { type CheckRequest, checkPlan } from "../../gate/send.ts";
import { gateText } from "../../gate/text.ts";

const EMPTY_PLAN = Buffer.from('{"format_version": "1.2", "resource_changes": []}');

export type Gate = (plan: Buffer) => Promise<GateResult>;

export interface GateChoices extends Omit<CheckRequest, "plan"> {
  /** A file to write the result to. */
  markdown?: string | undefined;
  signal: AbortSignal;
  show(lines: string[]): void;
}

/** The gate of one run. It gets ready at once, while the tool is still planning. */
export function openGate({ send }: Client, { markdown, signal, show, ...request }: GateChoices): Gate {
  const client = new Client((path, init) => send(path, { ...init, signal }));
  // Whatever is wrong will be reported by the real check.
  const ready = rehearse(client, request).catch(() => {});
  return async (plan) => {
    await ready;
    const result = await checkPlan(client, { ...request, plan });
    // The tool has just said what the plan changes.
    show(gateText(result).slice(1));
    if (markdown) writeFileSync(markdown, formatGate("markdown", result));
    return result;
  };
}

/** Checking an empty plan starts the bundler and the sandbox. Other programs would only be run twice. */
async function rehearse(client: Client, request: Omit<CheckRequest, "plan">): Promise<void> {
  const { analyzers } = await findAnalyzers(request.policies ?? []);
  if (analyzers.length === 0) await checkPlan(client, { ...request, plan: EMPTY_PLAN });
}
