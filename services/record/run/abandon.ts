import { and, eq, lt } from "drizzle-orm";
import { type Core, SELF } from "../../core.ts";
import type { Draft } from "../../log/draft.ts";
import { streams } from "../../log/tables.ts";
import { openRuns } from "./runs-projection.ts";
import { runs } from "./tables.ts";

const SILENCE_MS = 24 * 3600_000;

/** Ends a run in its client's place. */
export function abandonRun(draft: Draft, deployment: string, reason: string): void {
  draft.add({ type: "run.abandoned", deployment, data: { reason } });
  draft.add({ type: "deployment.finished", deployment, data: { outcome: "interrupted", errors: [reason] } });
}

/** A machine that vanishes in the middle of a run never says so. */
export async function abandonSilentRuns(core: Core): Promise<void> {
  const limit = core.now() - SILENCE_MS;
  const stacks = core.db
    .selectDistinct({ name: streams.name })
    .from(runs)
    .innerJoin(streams, eq(streams.id, runs.stream))
    .where(and(eq(runs.status, "open"), lt(runs.heard, limit)))
    .all();
  for (const { name } of stacks.filter(({ name }) => core.owns(name))) {
    await core.log.write(name, SELF, (draft) => {
      for (const run of openRuns(core.db, draft.stream))
        if (run.heard < limit) abandonRun(draft, run.id, "nothing was heard from it for a day");
    });
  }
}
