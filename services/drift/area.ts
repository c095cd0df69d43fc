import type { Area, Job } from "../area.ts";
import { driftProjection } from "./projection.ts";
import { driftSettings, driftStackSettings } from "./settings.ts";

const checkAndDeliver: Job = async (core) => {
  const [{ scheduleChecks }, { startDelivery }] = await Promise.all([
    import("./scheduled-checks.ts"),
    import("./delivery/jobs.ts"),
  ]);
  const stops = [...scheduleChecks(core), ...startDelivery(core)];
  return async () => void (await Promise.all(stops.map((stop) => stop())));
};

export const driftArea: Area = {
  settings: driftSettings,
  stackSettings: driftStackSettings,
  projections: [driftProjection],
  jobs: [checkAndDeliver],
};
