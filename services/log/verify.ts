import { notInArray } from "drizzle-orm";
import { Pacer } from "../pacer.ts";
import { hashCommit, NO_PARENT, SYSTEM } from "./commit.ts";
import { ERASED, type Store, type StreamRow } from "./store.ts";
import { commits, streams } from "./tables.ts";

export interface Damage {
  stream: string;
  /** The first version of the first commit that cannot be trusted. */
  version: number;
  reason: string;
}

export interface Verification {
  ok: boolean;
  streams: number;
  commits: number;
  damage: Damage[];
}

/** Follows every chain from its start to its head, and names the first damaged commit of each. `only` names streams. */
export async function verify(store: Store, only?: ReadonlySet<string>): Promise<Verification> {
  const heads = store.heads().filter(({ name }) => only?.has(name) ?? true);
  const damage: Damage[] = [];
  const pacer = new Pacer();
  let count = 0;

  for (const stream of heads) {
    let [next, parent] = [1, NO_PARENT];
    let reason: string | undefined;
    for (const commit of store.sealedCommits(stream)) {
      if (commit.version !== next) reason = "it is missing";
      else if (!hashCommit(commit).equals(commit.hash)) reason = "its contents do not match its hash";
      if (reason) break;
      [next, parent] = [next + commit.count, commit.hash];
      count++;
      await pacer.pause();
    }
    if (!reason && (next !== stream.version + 1 || !parent.equals(stream.head))) reason = "the log is cut short here";
    if (reason) damage.push({ stream: stream.name, version: next, reason });
    else if (!keyIsAccountedFor(store, stream))
      damage.push({ stream: stream.name, version: 1, reason: "its key is damaged" });
  }

  if (!only) damage.push(...orphans(store));
  return { ok: damage.length === 0, streams: heads.length, commits: count, damage };
}

function orphans({ db }: Store): Damage[] {
  const known = db.select({ id: streams.id }).from(streams);
  const rows = db.selectDistinct({ id: commits.stream }).from(commits).where(notInArray(commits.stream, known)).all();
  return rows.map(({ id }) => ({ stream: `#${id}`, version: 1, reason: "its stream's name and key are missing" }));
}

/** A key must open, unless the log says that its stack was erased. */
function keyIsAccountedFor(store: Store, { name, wrappedKey }: StreamRow): boolean {
  try {
    if (!wrappedKey.equals(ERASED)) return store.stream(name) !== undefined;
    const events = [...store.events(store.stream(SYSTEM)!)];
    return events.some((event) => event.type === "stack.erased" && event.data.stack === name);
  } catch {
    return false;
  }
}
