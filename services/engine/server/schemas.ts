import * as z from "zod";
import { attributeChange, resourceName } from "../../api/schemas.ts";
import { gateResult } from "../../gate/schemas.ts";

const members = z.record(z.string(), z.unknown());
const step = z.strictObject({ address: z.string().min(1), deposed: z.string().optional(), action: z.string().max(20) });
const block = z.looseObject({ mode: z.enum(["managed", "data"]), type: z.string().min(1), name: z.string().min(1) });

export const stepReport = z.strictObject({
  intents: z.array(step).default([]),
  results: z.array(step.extend({ outcome: z.enum(["succeeded", "failed"]) })).default([]),
  settled: z.array(step).default([]),
  edits: z
    .array(
      z.union([
        z.strictObject({ put: z.strictObject({ block, instance: members }) }),
        z.strictObject({ remove: z.string() }),
        z.strictObject({ outputs: members }),
      ]),
    )
    .default([]),
});
export type StepReport = z.output<typeof stepReport>;

const text = z.string().max(2000);
const lock = z.strictObject({ id: z.string().regex(/^[0-9a-f]{16}$/), operation: text, who: text, info: text });

export const openRequest = z.strictObject({
  lock: lock.optional().describe("Its id is the run's. A preview takes none"),
  dead: z.string().optional().describe("The id of a lock to break first, whose process is known to have died"),
});

export const opened = z.object({
  holder: z
    .object({ id: z.string(), actor: z.string(), who: z.string(), info: z.string() })
    .optional()
    .describe("Another's lock"),
  state: z.string().optional(),
  doubts: z.array(step.extend({ deployment: z.number() })),
});

export const closeRequest = z.strictObject({
  outcome: z.enum(["succeeded", "failed", "blocked", "interrupted"]),
  errors: z.array(text).max(100).default([]),
});

/** What the engine knows about a change beyond what a plan's format can say. */
export const extras = z.object({
  references: z.record(z.string(), z.object({ address: z.string(), attribute: z.string() })),
  declared: z.array(z.string()),
  dependencies: z.array(z.string()),
});
export type Extras = z.output<typeof extras>;

export const logVerdict = z
  .enum(["never", "settled", "always"])
  .describe("When to log the verdict in the run's deployment; `settled` is once it is not unknown");
export type LogVerdict = z.output<typeof logVerdict>;

const shownChange = z.object({
  ...resourceName,
  action: z.string(),
  movedFrom: z.string().optional(),
  importing: z.boolean().optional(),
  reason: z.string().optional(),
  attributes: z.array(attributeChange),
});

export const review = z.object({
  steps: z.array(shownChange),
  drift: z.array(shownChange).describe("What the refresh found"),
  gate: gateResult.optional(),
});
export type Review = z.input<typeof review>;
