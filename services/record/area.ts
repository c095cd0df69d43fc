import type { Area, Job } from "../area.ts";
import { runsProjection } from "./run/runs-projection.ts";
import { receiptsProjection } from "./s3/receipts.ts";

const SWEEP_MS = 3600_000;

const sweepRuns: Job = async (core) => {
  const { abandonSilentRuns } = await import("./run/abandon.ts");
  const sweep = (): void => core.background("ending silent runs", abandonSilentRuns(core));
  const timer = setInterval(sweep, SWEEP_MS);
  sweep();
  return () => clearInterval(timer);
};

export const recordArea: Area = {
  projections: [runsProjection, receiptsProjection],
  jobs: [sweepRuns],
};
