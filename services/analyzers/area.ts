import * as z from "zod";
import type { Area } from "../area.ts";

export const analyzerSettings = {
  /** Names for the policy files and folders that the server may run for its callers. */
  analyzers: z.record(z.string(), z.string()).default({}),
};

export const analyzersArea: Area = { settings: analyzerSettings };
