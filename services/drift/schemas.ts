// What the API says about drift. Reports, notifications and the CLI are all made from these shapes.
import * as z from "zod";
import { KINDS } from "../../model/drift/assessment.ts";
import { CLASSES } from "../../model/drift/difference.ts";
import { STATUSES } from "../../model/drift/status.ts";
import { LOOK_SOURCES } from "../../model/drift/tracker.ts";
import { SEVERITIES } from "../../replay/policy.ts";
import { attributeChange, time } from "../api/schemas.ts";

export const ENDINGS = ["reverted", "absorbed", "accepted", "ignored", "removed", "moved"] as const;
export const REPORT_FORMATS = ["json", "html", "markdown", "csv"] as const;

const text = z.string().optional();
const status = z.enum(STATUSES);
const severity = z.enum(SEVERITIES).optional().describe("That of the gravest published policy that it breaks");
const deployment = z.number().optional();

export const finding = z.object({
  id: z.string(),
  address: z.string(),
  type: z.string(),
  kind: z.enum(KINDS).describe("`suspect` stands for too many resources of one provider being gone to believe it"),
  attributes: z.array(attributeChange).describe("Stored and observed values; none if the resource is gone"),
  note: text,
  severity,
  violations: z.array(z.object({ policy: z.string(), severity: z.string(), address: z.string(), message: z.string() })),
  lostTo: z
    .object({ stack: z.string(), deployment: z.number(), parent: z.string(), actor: z.string(), time })
    .optional()
    .describe("For a child that is gone: the deployment that updated its parent"),
  deployment: deployment.describe("The deployment after which it was first seen"),
  lastClean: time.optional(),
  firstSeen: time,
  lastSeen: time,
  changes: z.array(time).describe("When its differences changed"),
  ended: z.object({ how: z.enum(ENDINGS), time, deployment, actor: text, reason: text }).optional(),
});

export const muted = attributeChange.extend({
  address: z.string(),
  class: z.enum(CLASSES),
  rule: z.string().describe("A built-in rule's name, an ignore rule's id, or `accepted`"),
  by: z.array(z.string()).optional().describe("The children that explain it"),
  reason: text,
});

export const summary = z.object({
  stack: z.string(),
  status,
  time: time.optional().describe("When the look was taken; missing if there has been none"),
  source: z.enum(LOOK_SOURCES).optional(),
  deployment: deployment.describe("The deployment whose state it was compared with"),
  stale: z.boolean().describe("A later deployment has written the state, or one is under way"),
  checked: z.number(),
  failure: text,
  lastGood: time.optional().describe("When every resource was last read"),
  unknownSince: time.optional(),
  schedule: text,
  severity,
  counts: z.object({ findings: z.number(), unchecked: z.number() }),
});

export const result = summary.extend({
  findings: z.array(finding),
  unchecked: z.array(z.object({ address: z.string(), reason: z.string() })),
  muted: z.array(muted),
});

export const checkSeries = z.object({
  version: z.number(),
  source: z.enum(LOOK_SOURCES),
  actor: z.string(),
  status,
  count: z.number().describe("How many checks in a row found this"),
  first: time,
  last: time,
  deployment,
  checked: z.number(),
  drifted: z.number(),
  unchecked: z.number(),
  failure: text,
});

export const rule = z.object({
  id: z.string(),
  origin: z.enum(["configuration", "api"]),
  type: text,
  address: text,
  path: text,
  reason: z.string(),
  actor: z.string(),
  created: time,
  expires: time.optional(),
  expired: z.boolean(),
});

export const report = z.object({
  generated: time,
  since: time.optional(),
  until: time.optional(),
  status: status.describe("As of now: drifted if any stack is, else unknown if any is"),
  stacks: z.array(summary),
  findings: z.array(finding.extend({ stack: z.string() })).describe("Those that were open at some time in the period"),
});

export type FindingView = z.input<typeof finding>;
export type MutedView = z.input<typeof muted>;
export type Summary = z.input<typeof summary>;
export type Result = z.input<typeof result>;
export type CheckSeries = z.input<typeof checkSeries>;
export type RuleView = z.input<typeof rule>;
export type Report = z.input<typeof report>;
export type ReportFormat = (typeof REPORT_FORMATS)[number];
