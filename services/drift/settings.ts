import * as z from "zod";
import { parsePattern } from "../../model/path.ts";
import type { Problem } from "../../model/problem.ts";
import { parseTime } from "../../model/time.ts";
import { providerSettings } from "../providers/area.ts";
import { cronPattern, scheduleFields, timezone } from "./schedule-settings.ts";

/** Text that `parse` accepts. */
const parsedBy = (parse: (text: string) => unknown): z.ZodString =>
  z
    .string()
    .min(1)
    .max(1000)
    .superRefine((text, context) => {
      try {
        parse(text);
      } catch (error) {
        context.addIssue((error as Problem).message);
      }
    });

const glob = z.string().min(1).max(1000).optional();

export const reason = z.string().trim().min(1, "say why").max(1000);

export const ignoreRule = z
  .strictObject({
    type: glob,
    address: glob,
    path: parsedBy(parsePattern).optional(),
    reason,
    expires: parsedBy((text) => parseTime(text, 0)).optional(),
  })
  .refine(({ type, address, path }) => type ?? address ?? path, "give a type, an address or a path");

const drift = z
  .strictObject({
    ...scheduleFields,
    timeoutSeconds: z.number().positive().max(86_400).optional(),
    providers: providerSettings.optional(),
    tool: z.enum(["tofu", "terraform", "pulumi"]).optional(),
    dir: z.string().optional(),
    /** More arguments for the tool's refresh, such as `-var-file`. */
    args: z.array(z.string()).optional(),
    env: z.record(z.string(), z.coerce.string()).optional(),
    pulumiStack: z.string().optional(),
    ignore: z.array(ignoreRule).optional(),
  })
  .refine(({ tool, dir }) => (tool === undefined) === (dir === undefined), "tool and dir go together")
  .refine(({ tool, providers }) => !(tool && providers), "give providers or a tool, not both");

export const driftStackSettings = { drift: drift.optional() };
export type DriftSettings = z.output<typeof drift>;

/** Text, or `{env: NAME}` to keep a credential out of the file. */
const credential = z.union([z.string().min(1), z.strictObject({ env: z.string() })]);
export type Credential = z.output<typeof credential>;

const channel = z
  .strictObject({
    stacks: z.array(z.string()).min(1).default(["*"]),
    /** When to send a report. Without it, each change is sent as it is found. */
    digest: cronPattern.optional(),
    timezone,
    webhook: z.strictObject({ url: credential, secret: credential }).optional(),
    slack: z.strictObject({ url: credential }).optional(),
    email: z.strictObject({ smtp: credential, from: z.string(), to: z.array(z.string()).min(1) }).optional(),
  })
  .refine(({ webhook, slack, email }) => [webhook, slack, email].filter(Boolean).length === 1, {
    error: "give one of webhook, slack and email",
  });

export const driftSettings = {
  /** How many checks run at once. */
  driftConcurrency: z.number().int().min(1).max(256).default(4),
  /** Where drift is announced, by a name for each channel. */
  notifications: z.record(z.string().regex(/^[\w-]+$/), channel).default({}),
};
export type Channel = z.output<typeof channel>;
