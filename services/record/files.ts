// Reads the files that are not states: plans, and the streams of output that tools print.
import type { Plan } from "../../model/plan.ts";
import { Problem } from "../../model/problem.ts";
import type { Transcript } from "../../model/transcript.ts";
import { type Attributes, isObject } from "../../model/value.ts";
import { eachMessage, parseDocument, startOf } from "./json-text.ts";
import { isEventLog, readEventLog } from "./pulumi/event-log.ts";
import { planOf } from "./pulumi/plan.ts";
import { isPreview, readPreview } from "./pulumi/preview.ts";
import { transcriptOf } from "./pulumi/transcript.ts";
import { isPlan } from "./terraform/formats.ts";
import { readTerraformPlan } from "./terraform/plan.ts";
import { isTerraformMessage, readTerraformTranscript } from "./terraform/transcript.ts";

export const FILE_KINDS = ["state", "plan", "transcript"] as const;
export type FileKind = (typeof FILE_KINDS)[number];

export function readPlan(bytes: Uint8Array): Plan {
  return isEventLog(bytes) ? planOf(readEventLog(bytes)) : readPlanDocument(parseDocument(bytes));
}

export function isPlanDocument(document: Attributes): boolean {
  return isPlan(document) || isPreview(document);
}

export function readPlanDocument(document: Attributes): Plan {
  if (isPreview(document)) return planOf(readPreview(document));
  if ("deployment" in document || "checkpoint" in document) {
    throw new Problem("invalid", "it is a state, not a plan; use `pulumi preview --json`");
  }
  return readTerraformPlan(document);
}

/** Whether a file starts like a stream of Terraform's. */
export function looksLikeTranscript(bytes: Uint8Array): boolean {
  return /^\s*\{(?:\s*"@level"|[^\n]*"@level"[^\n]*\}\s*(?:\n|$))/.test(startOf(bytes));
}

export function readTranscript(bytes: Uint8Array): Transcript {
  if (isEventLog(bytes)) return transcriptOf(readEventLog(bytes));
  const messages: Attributes[] = [];
  eachMessage(bytes, (message) => {
    if (!isObject(message) || !isTerraformMessage(message)) {
      throw new Problem("invalid", "it is not a message of a -json stream");
    }
    messages.push(message);
  });
  return readTerraformTranscript(messages);
}
