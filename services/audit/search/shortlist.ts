import { sql } from "drizzle-orm";
import type { Core } from "../../core.ts";
import { progress, states } from "../../history/tables.ts";
import { query, reading } from "../../log/database.ts";
import type { Stream } from "../../log/store.ts";
import { streams } from "../../log/tables.ts";
import { opaqueStates } from "../tables.ts";
import type { Condition } from "./condition.ts";
import { searchFollower } from "./follower.ts";
import { SearchIndex } from "./search-index.ts";

type Status = [name: string, head: string, behind: number, opaque: number];

const statuses = query((db) =>
  db
    .select({
      name: streams.name,
      head: sql`hex(substr(head, 1, 8))`,
      behind: sql`(select max(position) from ${states} where stream = streams.id) is not
        (select position from ${progress} where stream = streams.id and follower = ${searchFollower.name})`,
      opaque: sql`exists (select 1 from ${opaqueStates} where stream = streams.id)`,
    })
    .from(streams),
);

const knownStreams = (): Map<string, { head: string; stream: Stream }> => new Map();

export interface Shortlist {
  /** The stacks that may have a match. */
  candidates: string[];
  /** The stacks that have an encrypted state. */
  opaque: string[];
}

/** Rules out most stacks with one probe of the index each, which costs a tenth of opening a view on them. */
export async function shortlist(core: Core, stacks: string[], conditions: Condition[]): Promise<Shortlist> {
  const { history, db } = core;
  const [wanted, known] = [new Set(stacks), core.use(knownStreams)];
  const mayMatch = ([name, head]: Status): boolean => {
    if (known.get(name)?.head !== head) known.set(name, { head, stream: history.stack(name) });
    const index = new SearchIndex(db, known.get(name)!.stream);
    return conditions.every(({ values }) => values.some((value) => index.termsWith(value).length > 0));
  };
  const names = (chosen: Status[]): string[] => chosen.map(([name]) => name).sort();
  for (let settled = false; ; settled = true) {
    // In one transaction, since another process can empty an index that was complete.
    const { behind, ...found } = reading(db, () => {
      const rows = (statuses(db).values() as Status[]).filter(([name]) => wanted.has(name));
      const behind = names(rows.filter(([, , isBehind]) => isBehind && !settled));
      const candidates = behind.length > 0 ? [] : names(rows.filter((row) => row[2] || mayMatch(row)));
      return { behind, candidates, opaque: names(rows.filter(([, , , opaque]) => opaque)) };
    });
    if (behind.length === 0) return found;
    for (const name of behind) await history.read(name, () => {}, [searchFollower]);
  }
}
