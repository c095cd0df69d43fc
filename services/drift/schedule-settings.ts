import { createRequire } from "node:module";
import * as z from "zod";

export const cronPattern = z.string().superRefine((pattern, context) => {
  // Every command loads this file, and few have a schedule to check.
  const { validateDetailed }: typeof import("node-cron") = createRequire(import.meta.url)("node-cron");
  const { valid, errors } = validateDetailed(pattern);
  const [day = "*", , weekday = "*"] = pattern.trim().split(/\s+/).slice(-3);
  if (!valid) context.addIssue(`it is not a cron pattern: ${errors[0]?.message}`);
  else if (!pattern.startsWith("@") && [day, weekday].every((field) => field !== "*" && field !== "?")) {
    context.addIssue(
      "restrict the day of the month or the day of the week, not both: crons disagree on what that means",
    );
  }
});

export const timezone = z.string().refine(isTimezone, "it is not a time zone; write one like Europe/Paris").optional();

export const scheduleFields = {
  schedule: cronPattern.optional(),
  timezone,
  /** Each run starts up to this long after its time. */
  jitterSeconds: z.number().min(0).max(86_400).optional(),
};

export type Timing = z.output<z.ZodObject<typeof scheduleFields>>;

function isTimezone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}
