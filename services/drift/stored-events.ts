import type { EventType, LoggedEvent } from "../../model/events.ts";
import type { History } from "../history/history.ts";
import type { Stream } from "../log/store.ts";
import { ofTopic } from "./projection.ts";
import { driftEvents } from "./tables.ts";

/** The events that the projection keeps under a topic, oldest first. */
export function eventsOn<T extends EventType>(
  { db, store }: History,
  stream: Stream,
  topic: string,
): (LoggedEvent<T> & { done: boolean })[] {
  const rows = db.select().from(driftEvents).where(ofTopic(stream.id, topic)).orderBy(driftEvents.version).all();
  // Another process may have appended since the stream was looked up.
  return rows
    .filter(({ version }) => version <= stream.version)
    .map(({ version, done }) => ({ ...(store.event(stream, version) as LoggedEvent<T>), done }));
}
