import * as z from "zod";
import { cronPattern, scheduleFields } from "../../drift/schedule-settings.ts";

export const followSettings = {
  /** The bucket that the server imports from on a schedule. For a prefix, the stack's name is the pattern of many. */
  follow: z
    .strictObject({
      ...scheduleFields,
      schedule: cronPattern.default("*/5 * * * *"),
      source: z.string().regex(/^s3:\/\/[^/]/, "write it as s3://BUCKET/KEY"),
      workspacePrefix: z.string().min(1).optional(),
      endpoint: z.url().optional(),
      region: z.string().optional(),
      profile: z.string().optional(),
    })
    .optional(),
};
