// How far each follower has come, and taking it further, a slice of time at once.
import { randomInt } from "node:crypto";
import { and, eq, sql } from "drizzle-orm";
import { deriving, placeholders, query } from "../log/database.ts";
import type { Stream } from "../log/store.ts";
import type { Pacer, Sliced } from "../pacer.ts";
import type { History } from "./history.ts";
import type { Follower } from "./projection.ts";
import { revisionsFollower } from "./revisions-follower.ts";
import { progress } from "./tables.ts";

const p = sql.placeholder;
const ofFollower = and(eq(progress.stream, p("stream")), eq(progress.follower, p("follower")));
const progressOf = query((db) => db.select().from(progress).where(ofFollower));
const saveProgress = query((db) =>
  db
    .insert(progress)
    .values(placeholders(progress))
    .onConflictDoUpdate({
      target: [progress.stream, progress.follower],
      set: { position: sql`excluded.position`, attempt: sql`excluded.attempt` },
    }),
);
const dropProgress = query((db) =>
  db.delete(progress).where(and(ofFollower, sql`position + (attempt is not null) >= ${p("position")}`)),
);

export class Following {
  /** The folds that this process has paused inside a state. */
  readonly #paused = new Map<string, { attempt: number; steps: Sliced<void> }>();

  constructor(private readonly history: History) {}

  isBehind(stream: Stream, follower: Follower): boolean {
    const isBehind = this.#progress(stream, follower).position < (this.history.timeline(stream).state()?.position ?? 0);
    if (!isBehind) this.#paused.delete(keyOf(stream, follower));
    return isBehind;
  }

  /** Whether any process has partly folded a state's revisions. */
  isInsideState(stream: Stream): boolean {
    return this.#progress(stream, revisionsFollower).attempt !== null;
  }

  /** Makes a follower start again if it has begun the state at `position`. Says whether it had. */
  restart(stream: Stream, follower: Follower, position: number): boolean {
    this.#paused.delete(keyOf(stream, follower));
    return dropProgress(this.history.db).run({ stream: stream.id, follower: follower.name, position }).changes > 0;
  }

  /** Folds for one slice of time, in one transaction. A state that is partly folded leaves the follower behind. */
  advance(name: string, follower: Follower, pacer: Pacer): void {
    const { history } = this;
    const key = keyOf({ name }, follower);
    let paused = this.#paused.get(key);
    // A fold whose transaction fails cannot go on.
    this.#paused.delete(key);
    deriving(history.db, () => {
      const stream = history.stack(name);
      const timeline = history.timeline(stream);
      // Another process may have restarted the revisions since this follower was chosen.
      const end =
        follower === revisionsFollower
          ? timeline.state()!.position
          : this.#progress(stream, revisionsFollower).position;
      let { position, attempt } = this.#progress(stream, follower);
      // Another process may have finished that state, or restarted the follower.
      if (paused?.attempt !== attempt) paused = undefined;
      for (let isFirst = true; position < end && (isFirst || !pacer.due); isFirst = false) {
        const steps = paused?.steps ?? follower.fold(history, stream, timeline.state(position + 1)!);
        if (!pacer.run(steps).done) {
          attempt ??= randomInt(2 ** 47);
          paused = { attempt, steps };
          break;
        }
        [position, attempt, paused] = [position + 1, null, undefined];
      }
      saveProgress(history.db).run({ stream: stream.id, follower: follower.name, position, attempt });
    });
    if (paused) this.#paused.set(key, paused);
  }

  #progress(stream: Stream, { name }: Follower): { position: number; attempt: number | null } {
    return progressOf(this.history.db).get({ stream: stream.id, follower: name }) ?? { position: 0, attempt: null };
  }
}

function keyOf(stream: Pick<Stream, "name">, follower: Follower): string {
  return `${stream.name} ${follower.name}`;
}
