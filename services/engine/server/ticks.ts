import { eq } from "drizzle-orm";
import type { Projection } from "../../history/projection.ts";
import type { Database } from "../../log/database.ts";
import type { Stream } from "../../log/store.ts";
import { reconciliations } from "./tables.ts";

export function lastTick(db: Database, stream: Stream | undefined): number | undefined {
  return stream && db.select().from(reconciliations).where(eq(reconciliations.stream, stream.id)).get()?.tick;
}

export const ticksProjection: Projection = {
  name: "engine-ticks",
  version: 1,
  tables: [reconciliations],

  fold({ db }, stream, event) {
    if (event.type !== "engine.scheduled") return;
    const row = { stream: stream.id, tick: event.data.tick };
    db.insert(reconciliations).values(row).onConflictDoUpdate({ target: reconciliations.stream, set: row }).run();
  },
};
