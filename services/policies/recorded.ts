// The record of each replay: enough to run it again, and to tell whether the answer is the same.
import { hash, randomBytes } from "node:crypto";
import { desc, eq } from "drizzle-orm";
import { Problem } from "../../model/problem.ts";
import { type Caller, canSee } from "../access/caller.ts";
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import type { RecordedReplay } from "./events.ts";
import { storeBundles } from "./published.ts";
import type { Report } from "./schemas.ts";
import { replays } from "./tables.ts";
import type { Entrant } from "./worker/replay-stacks.ts";

type ReplayRow = typeof replays.$inferSelect;

/** A comparison is recorded as a replay of its new side. */
export async function recordReplay(core: Core, actor: string, entrants: Entrant[], report: Report): Promise<string> {
  const own = entrants.filter(({ old }) => !old);
  const data: RecordedReplay = {
    id: randomBytes(5).toString("hex"),
    policies: own.map(({ facts: { name, hash }, chosen }) => ({
      name,
      hash,
      result: resultOf(report, name),
      pinned: chosen?.policy,
    })),
    ranges: report.ranges.map((range) => ({
      ...range,
      last: core.history.timeline(core.history.stack(range.stack)).numbered(range.to)?.id,
    })),
    totals: report.totals,
  };
  await core.log.write(SYSTEM, actor, (draft) => {
    storeBundles(
      core.db,
      draft,
      own.flatMap(({ chosen }) => chosen ?? []),
    );
    draft.add({ type: "policy.replayed", data });
  });
  return data.id;
}

/** Messages are left out, since a secret that is recognised later changes them. */
export function resultOf({ findings }: Report, name: string): string {
  const own = findings.filter(({ policy }) => policy === name);
  const lines = own.map(({ stack, address, verdict, from, to }) => JSON.stringify([stack, address, verdict, from, to]));
  return hash("sha256", lines.sort().join("\n")).slice(0, 32);
}

/** The newest first. A caller sees a replay only if it may see all of its stacks. */
export function listReplays(core: Core, caller: Caller, limit: number): ReplayRow[] {
  const found: ReplayRow[] = [];
  for (let offset = 0; found.length < limit; offset += limit) {
    const page = core.db.select().from(replays).orderBy(desc(replays.event)).limit(limit).offset(offset).all();
    found.push(...page.filter((row) => isVisible(caller, row)));
    if (page.length < limit) break;
  }
  return found.slice(0, limit);
}

export function findReplay(core: Core, caller: Caller, id: string): ReplayRow {
  const row = core.db.select().from(replays).where(eq(replays.id, id)).get();
  if (row && isVisible(caller, row)) return row;
  throw new Problem("not-found", "no replay has that id; `statetape replays list` lists them");
}

function isVisible(caller: Caller, { replay }: ReplayRow): boolean {
  return replay.ranges.every(({ stack }) => canSee(caller, stack));
}
