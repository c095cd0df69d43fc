import { setTimeout } from "node:timers/promises";
import { stringifyJson } from "../../model/json.ts";
import type { Caller } from "../access/caller.ts";
import { asProblem } from "../api/replies.ts";
import type { Core } from "../core.ts";
import { hasType, listEvents } from "../history/queries/events.ts";
import { Position } from "./feed-position.ts";
import { authorizeNamed, stackVersions } from "./fleet.ts";

/** Other processes write to the same data folder, and only the database shows that. */
const POLL_MS = 250;
const HEARTBEAT_MS = 15_000;
const BATCH = 200;

export interface FeedRequest {
  stack?: string[] | undefined;
  type?: string | undefined;
  /** The id of the last message received, or `start`. Missing means now. */
  after?: string | undefined;
  /** Throws once the caller's token is no longer good. */
  reauthenticate(): Promise<unknown>;
  signal: AbortSignal;
}

/** Server-sent events: `ready`, then a message for each event of the caller's stacks, and `refused` if it must end. */
export function openFeed(core: Core, caller: Caller, request: FeedRequest): AsyncIterable<string> {
  const { after, stack: globs } = request;
  authorizeNamed(caller, globs);
  const position = new Position(after === "start" ? undefined : after);
  for (const [stack, version] of stackVersions(core.history, caller, globs)) {
    position.set(stack, after === undefined ? version : position.get(stack));
  }
  return (async function* () {
    yield `retry: 1000\nid: ${position.id}\nevent: ready\ndata: {}\n\n`;
    try {
      yield* follow(core, caller, request, position);
    } catch (error) {
      if (core.stopping.signal.aborted) return;
      const { kind, message } = asProblem(error);
      yield `event: refused\ndata: ${stringifyJson({ kind, message })}\n\n`;
    }
  })();
}

async function* follow(core: Core, caller: Caller, request: FeedRequest, position: Position): AsyncGenerator<string> {
  const isOver = (): boolean => core.stopping.signal.aborted || request.signal.aborted;
  for (let lastSent = performance.now(); !isOver(); ) {
    await request.reauthenticate();
    const versions = [...stackVersions(core.history, caller, request.stack)];
    const behind = versions.filter(([stack, version]) => version > position.get(stack));
    for (const [stack] of behind) {
      const { items } = await listEvents(core.history, stack, { cursor: String(position.get(stack)), limit: BATCH });
      // After the read, so that nothing written since a token was revoked is sent to it.
      await request.reauthenticate();
      let text = "";
      for (const event of items) {
        position.set(stack, event.version);
        if (hasType(event, request.type)) text += `id: ${position.id}\ndata: ${stringifyJson({ stack, ...event })}\n\n`;
      }
      if (text) yield text;
      if (isOver()) return;
    }
    if (performance.now() - lastSent >= HEARTBEAT_MS) {
      lastSent = performance.now();
      yield ":\n\n";
    }
    await setTimeout(behind.length > 0 ? 0 : POLL_MS);
  }
}
