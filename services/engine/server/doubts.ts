import { and, eq, sql } from "drizzle-orm";
import type { Projection } from "../../history/projection.ts";
import { type Database, placeholders, query } from "../../log/database.ts";
import type { Stream } from "../../log/store.ts";
import type {} from "./events.ts";
import { doubts } from "./tables.ts";

const p = sql.placeholder;
const inStream = eq(doubts.stream, p("stream"));
const ofObject = and(inStream, eq(doubts.address, p("address")), eq(doubts.deposed, p("deposed")));
const all = query((db) => db.select().from(doubts).where(inStream).orderBy(doubts.address));
const one = query((db) => db.select().from(doubts).where(ofObject));
const insert = query((db) => db.insert(doubts).values(placeholders(doubts)).onConflictDoNothing());
const remove = query((db) => db.delete(doubts).where(ofObject));

export function doubtsOf(db: Database, stream: Stream): (typeof doubts.$inferSelect)[] {
  return all(db).all({ stream: stream.id });
}

export const doubtsProjection: Projection = {
  name: "engine-doubts",
  version: 1,
  tables: [doubts],

  fold({ db }, stream, event) {
    if (event.type !== "engine.intended" && event.type !== "engine.settled" && event.type !== "resource.applied")
      return;
    const { address, deployment, data } = event;
    const object = { stream: stream.id, address, deposed: data.deposed ?? "" };
    if (event.type === "engine.intended") insert(db).run({ ...object, action: data.action, deployment });
    else if (event.type === "engine.settled") remove(db).run(object);
    else if (event.data.outcome !== "started") {
      // Only the step's own result answers it: another run's says nothing about what this one made.
      const doubt = one(db).get(object);
      if (doubt && doubt.deployment === deployment && doubt.action === data.action) remove(db).run(object);
    }
  },
};
