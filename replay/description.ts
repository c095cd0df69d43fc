import * as z from "zod";
import { formatPath } from "../model/path.ts";
import { Problem } from "../model/problem.ts";
import { LEVELS, SEVERITIES } from "./policy.ts";

/** What a policy says about itself, as the sandbox reports it. */
const description = z.strictObject({
  name: z
    .string()
    .max(200)
    .regex(/^[\p{L}\p{N}_][^\p{C}@*]*$/u, "a name starts with a letter or a digit, and has no @ or *"),
  description: z.string().max(2000).optional(),
  severity: z.enum(SEVERITIES).default("medium"),
  level: z.enum(LEVELS).default("mandatory"),
  types: z.array(z.string().min(1).max(200)).min(1).max(500),
  removed: z.boolean().default(false),
  config: z.record(z.string(), z.unknown()).default({}),
  /** Its line and column in the bundle. */
  check: z.tuple([z.number(), z.number()], "expected a function, and no generator"),
});

export type Description = z.output<typeof description>;

/** A policy that is ready to run: its place among the loaded bundles, and its final configuration. */
export type Runnable = Description & { bundle: number };

/** Reads the JSON in which the sandbox lists a file's policies. */
export function readDescriptions(text: string): Description[] {
  return [JSON.parse(text)].flat().map((item) => {
    const { data, error } = description.safeParse(item);
    if (data) return data;
    const faults = error.issues.map(({ path, message }) => [formatPath(path as string[]), message].filter(Boolean));
    const subject = typeof item?.name === "string" ? `the policy ${item.name}` : "the default export is not a policy";
    throw new Problem("invalid", `${subject}: ${faults.map((fault) => fault.join(": ")).join("; ")}`);
  });
}

/** Findings, waivers and settings all know a policy by its name. */
export function refuseRepeatedNames(policies: { name: string }[]): void {
  const repeated = policies.find(({ name }, index) => policies.findIndex((other) => other.name === name) < index);
  if (repeated) throw new Problem("invalid", `two policies are named ${repeated.name}`);
}
