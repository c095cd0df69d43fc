import * as z from "zod";
import type { Area } from "../area.ts";

/** Settings by provider and alias: `aws`, `aws.us`, `module.vpc.aws`, or with more of the source, `hashicorp/aws.us`. */
export const providerSettings = z.record(z.string(), z.record(z.string(), z.unknown()).nullable());
export type ProviderSettings = z.output<typeof providerSettings>;

export const hostSettings = {
  /** Filesystem mirrors, plugin caches or `.terraform/providers` folders. */
  pluginDirs: z.array(z.string()).default([]),
  /** Modules whose default export is a custom provider. */
  customProviders: z.array(z.string()).default([]),
  providerLimits: z
    .strictObject({
      processes: z.number().int().positive().default(8),
      parallelCalls: z.number().int().positive().max(256).default(10),
      readSeconds: z.number().positive().max(86_400).default(60),
      applyMinutes: z.number().positive().max(10_080).default(180),
      programSeconds: z.number().positive().max(86_400).default(300),
    })
    .prefault({}),
};

export type Limits = z.output<typeof hostSettings.providerLimits>;

export const versionSettings = {
  providerVersions: z.record(z.string(), z.string()).optional(),
};

export const providersArea: Area = { settings: hostSettings, stackSettings: versionSettings };
