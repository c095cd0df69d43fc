import { Problem } from "../../../model/problem.ts";
import type { Limits } from "../../providers/area.ts";
import { withDeadline } from "../../providers/deadline.ts";

/** Runs a part of a program that may never return. */
export function inTime<T>({ programSeconds }: Limits, run: () => T | Promise<T>): Promise<T> {
  const cause = `the program did not return within ${programSeconds} s (providerLimits.programSeconds)`;
  return withDeadline(programSeconds, new Problem("invalid", cause), run);
}
