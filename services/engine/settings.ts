import * as z from "zod";
import { scheduleFields } from "../drift/schedule-settings.ts";

export const engineSettings = {
  engine: z
    .strictObject({
      ...scheduleFields,
      program: z.string(),
      /** Whether each scheduled check is followed by `up`. */
      converge: z.boolean().default(false),
    })
    .refine(({ converge, schedule }) => !converge || schedule !== undefined, "converge needs a schedule beside it")
    .optional(),
};
