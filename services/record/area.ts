import type { Area, Job } from "../area.ts";
import { runsProjection } from "./run/runs-projection.ts";
import { receiptsProjection } from "./s3/receipts.ts";
import { followSettings } from "./s3/settings.ts";

const SWEEP_MS = 3600_000;

const sweepRuns: Job = async (core) => {
  const { abandonSilentRuns } = await import("./run/abandon.ts");
  const sweep = (): void => core.background("ending silent runs", abandonSilentRuns(core));
  const timer = setInterval(sweep, SWEEP_MS);
  sweep();
  return () => clearInterval(timer);
};

const follow: Job = async (core) => {
  const stops = (await import("./s3/follow.ts")).followBuckets(core);
  return async () => void (await Promise.all(stops.map((stop) => stop())));
};

export const recordArea: Area = {
  stackSettings: followSettings,
  projections: [runsProjection, receiptsProjection],
  jobs: [sweepRuns, follow],
};
