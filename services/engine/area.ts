import type { Area } from "../area.ts";
import { doubtsProjection } from "./server/doubts.ts";
import { ticksProjection } from "./server/ticks.ts";
import { engineSettings } from "./settings.ts";

export const engineArea: Area = {
  stackSettings: engineSettings,
  projections: [doubtsProjection, ticksProjection],
  jobs: [async (core) => (await import("./server/reconcile.ts")).scheduleReconciliation(core)],
};
