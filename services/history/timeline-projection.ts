import { and, eq, gt, gte, sql } from "drizzle-orm";
import type { Intent } from "../../model/changes.ts";
import type { LoggedEvent } from "../../model/events.ts";
import { placeholders, query } from "../log/database.ts";
import type { Stream } from "../log/store.ts";
import type { History } from "./history.ts";
import type { Projection } from "./projection.ts";
import { attachments, deployments, locks, states } from "./tables.ts";
import type { AttachmentRow } from "./timeline.ts";

const p = sql.placeholder;
const later = and(eq(deployments.stream, p("stream")), gte(deployments.number, p("number")));
const byId = and(eq(deployments.stream, p("stream")), eq(deployments.id, p("id")));
const set = (name: string) => sql`${p(name)}`;

const insertDeployment = query((db) => db.insert(deployments).values(placeholders(deployments)));
const insertState = query((db) => db.insert(states).values(placeholders(states)));
const shiftNumbers = query((db) => db.update(deployments).set({ number: sql`number + 1` }).where(later));
const shiftDeployments = query((db) => db.update(deployments).set({ position: sql`position + 1` }).where(later));
const shiftStates = query((db) =>
  db
    .update(states)
    .set({ position: sql`position + 1` })
    .where(and(eq(states.stream, p("stream")), gt(states.position, p("after")))),
);
const extend = query((db) =>
  db
    .update(deployments)
    .set({ lastVersion: set("version") })
    .where(byId),
);
const finish = query((db) =>
  db
    .update(deployments)
    .set({ outcome: set("outcome"), finished: set("time") })
    .where(byId),
);
const addIntent = query((db) =>
  db
    .update(deployments)
    .set({ intent: sql`json_insert(intent, ${p("list")}, json('[]'), ${p("list")} || '[#]', json(${p("item")}))` })
    .where(byId),
);
const clearLock = query((db) => db.delete(locks).where(eq(locks.stream, p("stream"))));
const insertLock = query((db) => db.insert(locks).values(placeholders(locks)));
const releaseLock = query((db) =>
  db
    .update(locks)
    .set({ held: false })
    .where(eq(locks.stream, p("stream"))),
);
const useLock = query((db) =>
  db
    .update(locks)
    .set({ deployment: set("deployment") })
    .where(and(eq(locks.stream, p("stream")), eq(locks.id, p("id")))),
);

export const timelineProjection: Projection = {
  name: "timeline",
  version: 1,
  tables: [deployments, states, attachments, locks],

  fold(history, stream, event) {
    const { db } = history;
    const at = { stream: stream.id, id: event.deployment, version: event.version, time: event.time };
    switch (event.type) {
      case "deployment.started":
        startDeployment(history, stream, event);
        return;
      case "deployment.finished":
        finish(db).run({ ...at, outcome: event.data.outcome });
        break;
      case "state.written":
        addState(history, stream, event);
        break;
      case "resource.diffed":
        if (event.deployment) noteIntent(history, stream, event);
        break;
      case "plan.recorded":
        attach(history, stream, event, event.data.refreshOnly ? "refresh" : "plan");
        break;
      case "transcript.recorded":
        attach(history, stream, event, "transcript");
        break;
      case "state.refused":
        attach(history, stream, event, "refused");
        break;
      case "lock.acquired":
        clearLock(db).run(at);
        insertLock(db).run({
          ...event.data,
          ...at,
          id: event.data.id,
          held: true,
          actor: event.actor,
          deployment: event.deployment ?? null,
        });
        break;
      case "run.joined":
        if (event.data.lock) useLock(db).run({ ...at, id: event.data.lock, deployment: event.deployment });
        break;
      case "lock.released":
        releaseLock(db).run(at);
        break;
    }
    if (event.deployment) extend(db).run(at);
  },
};

function startDeployment(history: History, stream: Stream, event: LoggedEvent<"deployment.started">): void {
  const { db } = history;
  const { source, claims, before, approximate = false, lock } = event.data;
  const timeline = history.timeline(stream);
  const next = before === undefined ? undefined : timeline.deployment(before);
  const previous = next ? timeline.numbered(next.number - 1) : timeline.lastDeployment();
  const number = (previous?.number ?? 0) + 1;
  if (next) shiftNumbers(db).run({ stream: stream.id, number });
  const { deployment: id, version, time, actor } = event;
  insertDeployment(db).run({
    ...{ stream: stream.id, id, number, position: previous?.position ?? 0, version, lastVersion: version },
    ...{ time, finished: null, approximate, actor, source, outcome: "running", claims, intent: {} },
  });
  if (lock !== undefined) useLock(db).run({ stream: stream.id, id: lock, deployment: id });
}

function addState(history: History, stream: Stream, event: LoggedEvent<"state.written">): void {
  const { db } = history;
  const { number, position: after } = history.timeline(stream).deployment(event.deployment!)!;
  if (shiftStates(db).run({ stream: stream.id, after }).changes > 0) history.restartFollowers(stream, after + 1);
  shiftDeployments(db).run({ stream: stream.id, number });
  const { format, size, serial = null, lineage = null, resources = null } = event.data;
  const { version, deployment, time, raw } = event;
  const row = { version, position: after + 1, deployment, time, format, size, serial, lineage, resources, ...raw };
  insertState(db).run({ stream: stream.id, ...row });
}

function noteIntent(
  history: History,
  stream: Stream,
  { deployment, address, data }: LoggedEvent<"resource.diffed">,
): void {
  if (data.deposed !== undefined) return;
  const items: [keyof Intent, unknown][] = [];
  if (data.movedFrom) items.push(["moves", [data.movedFrom, address]]);
  if (data.action === "forget") items.push(["forgets", address]);
  if (data.action === "replace") items.push(["replaces", address]);
  if (items.length === 0) return;
  for (const [list, item] of items) {
    addIntent(history.db).run({ stream: stream.id, id: deployment, list: `$.${list}`, item: JSON.stringify(item) });
  }
  // A plan can arrive after its state, and then changes how that state is read.
  const timeline = history.timeline(stream);
  const { number, position } = timeline.deployment(deployment!)!;
  if (position > timeline.positionBefore(number)) history.restartFollowers(stream, 1);
}

type Attaching = LoggedEvent<"plan.recorded" | "transcript.recorded" | "state.refused">;

function attach(
  { db }: History,
  stream: Stream,
  { version, deployment, time, raw }: Attaching,
  kind: AttachmentRow["kind"],
): void {
  db.insert(attachments)
    .values({ stream: stream.id, version, kind, deployment, time, ...raw })
    .run();
}
