import { randomBytes } from "node:crypto";
import { eq } from "drizzle-orm";
import { Problem } from "../../model/problem.ts";
import { formatTime, parsePeriod } from "../../model/time.ts";
import { matchesGlob } from "../../replay/glob.ts";
import { matchesStack } from "../access/stack-name.ts";
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import { type Database, query } from "../log/database.ts";
import type { ProposalFinding, WaiverRequest } from "./schemas.ts";
import { waivers } from "./tables.ts";

export type WaiverRow = typeof waivers.$inferSelect;

const oldestFirst = query((db) => db.select().from(waivers).orderBy(waivers.created, waivers.id));

export function allWaivers(db: Database): WaiverRow[] {
  return oldestFirst(db).all();
}

export function statusOf({ revoked, expires }: WaiverRow, now: number): "active" | "expired" | "revoked" {
  return revoked !== null ? "revoked" : expires <= now ? "expired" : "active";
}

/** One stack's waivers, as they stand at `now`. The gate, replay and compliance all ask here. */
export class Waivers {
  readonly #rows: WaiverRow[];

  /** Without a stack, only waivers for every stack apply. */
  constructor(
    db: Database,
    stack: string | undefined,
    private readonly now: number,
  ) {
    this.#rows = allWaivers(db).filter((row) =>
      stack === undefined ? row.stack === "*" : matchesStack(row.stack, stack),
    );
  }

  /**
   * The waiver of a finding that lasted from one time to another. One that is in force covers the past too, as the
   * policy that is replayed does; one that has ended covers only its own lifetime. An error is never waived.
   */
  covering(
    { policy, address, verdict }: Pick<ProposalFinding, "policy" | "address" | "verdict">,
    since = this.now,
    until = since,
  ): ProposalFinding["waiver"] {
    const inScope = (row: WaiverRow): boolean =>
      matchesGlob(row.policy, policy) &&
      (row.address === null || ["", ".*", "[*"].some((rest) => matchesGlob(row.address + rest, address)));
    const inTime = (row: WaiverRow): boolean =>
      statusOf(row, this.now) === "active" ||
      (row.created <= since && until < Math.min(row.expires, row.revoked ?? row.expires));
    const row = verdict === "error" ? undefined : this.#rows.findLast((each) => inScope(each) && inTime(each));
    return row && { id: row.id, reason: row.reason, expires: formatTime(row.expires) };
  }
}

/** A waiver for one stack is part of that stack's log. Any other goes to the system's. */
export async function grantWaiver(core: Core, actor: string, request: WaiverRequest): Promise<WaiverRow> {
  const id = randomBytes(4).toString("hex");
  const data = { ...request, id, expires: formatTime(parseExpiry(request.expires, core.now())) };
  await core.log.write(streamOf(core, request.stack), actor, (draft) => draft.add({ type: "waiver.granted", data }));
  return findWaiver(core.db, id);
}

export async function revokeWaiver(core: Core, actor: string, id: string): Promise<WaiverRow> {
  const { stream, stack } = findWaiver(core.db, id);
  await core.log.write(core.history.store.stream(SYSTEM)!.id === stream ? SYSTEM : stack, actor, (draft) => {
    if (findWaiver(core.db, id).revoked === null) draft.add({ type: "waiver.revoked", data: { id } });
  });
  return findWaiver(core.db, id);
}

function streamOf(core: Core, stack: string): string {
  return core.history.stackNames().includes(stack) ? stack : SYSTEM;
}

function findWaiver(db: Database, id: string): WaiverRow {
  const row = db.select().from(waivers).where(eq(waivers.id, id)).get();
  if (!row) throw new Problem("not-found", "no waiver has that id; `statetape waiver list` lists them");
  return row;
}

const UNITS_MS = { h: 36e5, d: 864e5, w: 6048e5 };

/** A time, a date (which is included), or a length such as `30d`. */
function parseExpiry(text: string, now: number): number {
  const [, count, unit] = /^(?:in )?(\d{1,5}) ?(h|d|w)(?:ours?|ays?|eeks?)?$/.exec(text.trim()) ?? [];
  const expires = unit
    ? now + Number(count) * UNITS_MS[unit as keyof typeof UNITS_MS]
    : parsePeriod({ until: text }, now).until!;
  if (expires <= now) throw new Problem("invalid", `a waiver must expire in the future, not at ${formatTime(expires)}`);
  return expires;
}
