import type { z } from "zod";
import { formatPath } from "../model/path.ts";
import { Problem } from "../model/problem.ts";

/** Checks input against a schema, and says where in `subject` each fault lies. */
export function validate<Schema extends z.ZodType>(schema: Schema, input: unknown, subject: string): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const faults = result.error.issues.slice(0, 5).map(({ path, message }) => {
    return path.length > 0 ? `${formatPath(path as (string | number)[])}: ${message}` : message;
  });
  throw new Problem("invalid", `${subject}: ${faults.join("; ")}`);
}
