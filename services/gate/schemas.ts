import * as z from "zod";
import { planAnalysis } from "../../replay/analyzers/analysis.ts";
import { policyChoice, policySummary, proposalFinding } from "../policies/schemas.ts";

/** How strict the gate is. A request and the stack's configuration can each make it stricter. */
export const strictness = {
  unknown: z.enum(["warn", "block"]).optional().describe("Whether an unknown verdict blocks; by default it only warns"),
  block: z
    .enum(["introduced", "all"])
    .optional()
    .describe("Which findings block; by default those that the plan introduces"),
};

export const gateOptions = z.strictObject({
  ...strictness,
  policies: z.array(policyChoice).optional().describe("By default, the published policies"),
  run: z.string().max(100).optional().describe("The recorded run that the plan belongs to; the result is then logged"),
  analyses: z.array(planAnalysis).optional(),
});
export type GateOptions = z.output<typeof gateOptions>;

export const gateResult = z.object({
  status: z.enum(["passed", "unknown", "blocked"]),
  errored: z.boolean().describe("Planning stopped early, which always blocks"),
  changes: z.object({ create: z.number(), update: z.number(), delete: z.number(), replace: z.number() }),
  policies: z.array(policySummary),
  findings: z.array(proposalFinding.extend({ blocks: z.boolean() })),
});
export type GateResult = z.output<typeof gateResult>;
