// The shapes of policies, findings and reports, in the API and between threads.
import * as z from "zod";
import { historyAnalysis } from "../../replay/analyzers/analysis.ts";
import { LEVELS, SEVERITIES } from "../../replay/policy.ts";
import { time } from "../api/schemas.ts";

export const MAX_BUNDLE_CHARACTERS = 2_000_000;

/** The built-in policy whose findings the gate and a replay add to, from what no check can see. */
export const NO_CLOBBER = "ownership/no-clobber";

const config = z.record(z.string(), z.unknown()).describe("Replaces the defaults that the policy gives");
const source = z.string().max(MAX_BUNDLE_CHARACTERS, "a bundle may have up to 2 MB");

export const policyChoice = z.union([
  z.strictObject({
    name: z.string().min(1).describe("Published (`name` or `name@VERSION`) or built in; `*` stands for any text"),
    config: config.optional(),
  }),
  z.strictObject({
    bundle: z.object({ code: source, map: source }).describe("As the CLI makes it from a policy's files"),
    file: z.string().max(1000).optional().describe("What to call it in messages"),
    config: config.optional(),
  }),
]);
export type PolicyChoice = z.output<typeof policyChoice>;

export const policyFacts = z.object({
  name: z.string(),
  hash: z.string().describe("Of its bundle or files"),
  version: z.number().optional().describe("If it is published"),
  description: z.string().optional(),
  severity: z.enum(SEVERITIES),
  level: z.enum(LEVELS),
  config: z.record(z.string(), z.unknown()).optional(),
});
export type PolicyFacts = z.output<typeof policyFacts>;

export const policySummary = policyFacts.extend({
  matched: z.number().describe("How many resources it checked. With none, it was not applicable"),
  notes: z.array(z.string()),
});
export type PolicySummary = z.output<typeof policySummary>;

const statement = z.object({
  policy: z.string(),
  address: z.string().describe("Empty if it is about the whole stack"),
  deposed: z.string().optional(),
  verdict: z.enum(["fail", "unknown", "error"]),
  message: z.string(),
  chain: z.array(z.string()).describe("The resource, and then those that cause the finding"),
  severity: z.enum(SEVERITIES),
  level: z.enum(LEVELS),
  waiver: z.object({ id: z.string(), reason: z.string(), expires: time }).optional(),
});

export const proposalFinding = statement.extend({
  introduced: z.boolean().describe("It would not be found, or not with this message, if nothing were changed"),
});
export type ProposalFinding = z.output<typeof proposalFinding>;

const exposure = {
  stack: z.string(),
  since: time,
  until: time.optional().describe("Missing while it is open"),
  open: z.boolean().describe("It had not ended at the end of the range"),
  seconds: z.number(),
};

export const finding = statement.extend({
  ...exposure,
  from: z.number().describe("The first deployment"),
  to: z.number().describe("The last deployment"),
  actor: z.string().describe("Of the deployment `from`"),
  who: z.string().optional().describe("Who its client said ran it; unverified"),
  approximate: z.boolean().optional().describe("A time was taken from a file"),
  blocks: z.array(z.number()).describe("The deployments that the gate would have stopped for it"),
  movedFrom: z.string().optional().describe("It carries on a finding at this address"),
  latest: z.object({ message: z.string(), chain: z.array(z.string()) }).optional(),
});
export type Finding = z.output<typeof finding>;

export const sighting = statement.extend({
  ...exposure,
  cause: z.enum(["drift", "time"]).describe("A drift check saw it, or time has passed since the last deployment"),
  after: z.number().describe("The deployment that it follows"),
});
export type Sighting = z.output<typeof sighting>;

/** A stack's deployments, both ends included. */
export const range = z.object({ stack: z.string(), from: z.number().int().min(1), to: z.number().int().min(0) });
export type Range = z.output<typeof range>;

export const scope = z.object({
  stacks: z.array(z.string()).optional().describe("Names or globs; the default is every stack"),
  since: z.string().optional().describe("A time, or a deployment's number"),
  until: z.string().optional().describe("A time, or a deployment's number"),
});
export type Scope = z.output<typeof scope>;

const side = z.strictObject({
  policies: z.array(policyChoice).max(500).default([]),
  analyses: z.array(historyAnalysis).default([]).describe("What analyzers found on the caller's machine"),
});
export type Side = z.output<typeof side>;

export const replayRequest = side.extend({
  ...scope.shape,
  ranges: z.array(range).optional().describe("In the place of `stacks`: the exact deployments that were analysed"),
  against: side.optional().describe("An older version, to compare with"),
  settle: z.boolean().optional().describe("The server's analyzers get plans with the values that their applies left"),
  record: z.boolean().default(true),
});
export type ReplayRequest = z.output<typeof replayRequest>;

export const totals = z.object({
  failing: z.number().describe("Failing findings that no waiver covers"),
  open: z.number().describe("Those of them that have not ended"),
  waived: z.number(),
  unknown: z.number(),
  errors: z.number(),
  blocked: z.number().describe("Deployments that the gate would have stopped"),
  exposedSeconds: z.number().describe("The time in the range during which any of them was open"),
});
export type Totals = z.output<typeof totals>;

export const report = z.object({
  id: z.string().optional().describe("Under which it is recorded"),
  deployments: z.number(),
  ranges: z.array(range),
  policies: z.array(policySummary.extend(totals.shape)),
  totals: totals.extend({ matched: z.number() }),
  findings: z.array(finding),
  observed: z.array(sighting).describe("Failures that no deployment's state shows"),
  against: z.array(policySummary).optional(),
  added: z.array(finding).optional().describe("Where only the new version fails"),
  removed: z.array(finding).optional().describe("Where only the old version fails"),
  unchanged: z.array(finding).optional().describe("Where both fail"),
  undecided: z.array(finding).optional().describe("Where the old version gives `unknown` or `error`"),
});
export type Report = z.output<typeof report>;

export const reproduction = report.extend({
  reproduced: z.boolean(),
  differing: z.array(z.string()).describe("The policies whose findings differ from the record"),
  skipped: z.array(z.string()).describe("Analyzers, whose programs are not in the log"),
});
export type Reproduction = z.output<typeof reproduction>;

export type Format = "csv" | "markdown" | "sarif" | "junit";

export const policyVersion = policyFacts.extend({
  version: z.number(),
  stacks: z.array(z.string()).optional().describe("Missing if it applies to every stack"),
  time,
  actor: z.string(),
  active: z.boolean().describe("It is in force"),
});
export type PolicyVersion = z.output<typeof policyVersion>;

export const waiverRequest = z.strictObject({
  policy: z.string().min(1).max(300).describe("A policy's name; `*` stands for any text"),
  stack: z.string().min(1).max(200).describe("A stack's name or a glob"),
  address: z.string().min(1).max(2000).optional().describe("A resource or module; `*` stands for any text"),
  reason: z.string().trim().min(1, "a waiver needs a reason").max(2000),
  expires: z.string().describe("A time, a date (which is included), or a length such as `30d`"),
});
export type WaiverRequest = z.output<typeof waiverRequest>;

export const waiver = waiverRequest.extend({
  id: z.string(),
  actor: z.string(),
  created: time,
  expires: time,
  status: z.enum(["active", "expired", "revoked"]),
});
export type WaiverView = z.output<typeof waiver>;

export const compliance = z.object({
  policies: z.array(policySummary).describe("Over all of the stacks"),
  stacks: z.array(
    z.object({
      stack: z.string(),
      status: z.enum(["passing", "failing", "unknown", "unchecked"]).describe("`unchecked`: no policy applies to it"),
      policies: z.array(policySummary),
      findings: z.array(proposalFinding).describe("`introduced` means by its latest deployment"),
    }),
  ),
});
export type Compliance = z.output<typeof compliance>;
