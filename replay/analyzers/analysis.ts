// What an analyzer found, in the terms of every other policy.
import * as z from "zod";
import { LEVELS, SEVERITIES } from "../policy.ts";

const ANALYZER_KINDS = ["rego", "cue", "program", "pulumi"] as const;

const analyzedPolicy = z.object({
  name: z.string().min(1).max(300),
  kind: z.enum(ANALYZER_KINDS),
  hash: z.string().max(64).describe("Of the analyzer's files"),
  description: z.string().optional(),
  severity: z.enum(SEVERITIES),
  level: z.enum(LEVELS),
});
export type AnalyzedPolicy = z.infer<typeof analyzedPolicy>;

const finding = z.object({
  address: z.string().describe("Empty if the finding is about the whole stack"),
  verdict: z.enum(["fail", "unknown", "error"]),
  message: z.string(),
});

const result = {
  policy: analyzedPolicy,
  matched: z.number().describe("How many resources it was given"),
  notes: z.array(z.string()).describe("What the user must be told, such as that the input's shape cannot match"),
};

/** One policy over one stack's history. `from` and `to` are deployments, both included. */
export const historyAnalysis = z.object({
  ...result,
  stack: z.string(),
  findings: z.array(finding.extend({ from: z.number().int(), to: z.number().int(), movedFrom: z.string().optional() })),
});
export type HistoryAnalysis = z.infer<typeof historyAnalysis>;

/** One policy over a plan. */
export const planAnalysis = z.object({ ...result, findings: z.array(finding.extend({ introduced: z.boolean() })) });
export type PlanAnalysis = z.infer<typeof planAnalysis>;
