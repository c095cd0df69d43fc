import { hash } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { stringifyJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import type { Caller } from "../access/caller.ts";
import { asProblem } from "../api/replies.ts";
import type { Core } from "../core.ts";
import { hasType, listEvents } from "../history/queries/events.ts";
import { stackVersions } from "./fleet.ts";

/** Other processes write to the same data folder, and only the database shows that. */
const POLL_MS = 250;
const HEARTBEAT_MS = 15_000;
const BATCH = 200;
/** A position has to fit in a request's headers. */
const MAX_STACKS = 1000;
const NAME_BYTES = 6;
const ENTRY_BYTES = NAME_BYTES + 4;

export interface FeedRequest {
  stack?: string[] | undefined;
  type?: string | undefined;
  /** The id of the last message received, or `start`. Missing means now. */
  after?: string | undefined;
  /** Throws once the caller's token is no longer good. */
  reauthenticate(): Promise<unknown>;
  signal: AbortSignal;
}

/** There is no order across stacks, so a place in the feed is a version for each stack, by a hash of its name. */
class Position {
  #bytes: Buffer;
  readonly #offsets = new Map<string, number>();

  constructor(id = "1.") {
    this.#bytes = Buffer.from(id.slice(2), "base64url");
    if (this.id !== id || this.#bytes.length % ENTRY_BYTES !== 0) {
      throw new Problem("invalid", "the place to resume from is not the id of an earlier message");
    }
  }

  get id(): string {
    return `1.${this.#bytes.toString("base64url")}`;
  }

  get(stack: string): number {
    const offset = this.#offsetOf(stack);
    return this.#bytes.readUInt32BE(offset);
  }

  set(stack: string, version: number): void {
    const offset = this.#offsetOf(stack);
    this.#bytes.writeUInt32BE(version, offset);
  }

  #offsetOf(stack: string): number {
    const known = this.#offsets.get(stack);
    if (known !== undefined) return known;
    const name = hash("sha256", stack, "buffer").subarray(0, NAME_BYTES);
    let at = 0;
    while (at < this.#bytes.length && name.compare(this.#bytes, at, at + NAME_BYTES) !== 0) at += ENTRY_BYTES;
    if (at === this.#bytes.length) {
      if (at >= MAX_STACKS * ENTRY_BYTES)
        throw new Problem("too-large", `a feed follows at most ${MAX_STACKS} stacks; name fewer`);
      this.#bytes = Buffer.concat([this.#bytes, name], at + ENTRY_BYTES);
    }
    this.#offsets.set(stack, at + NAME_BYTES);
    return at + NAME_BYTES;
  }
}

/** Server-sent events: `ready`, then a message for each event of the caller's stacks, and `refused` if it must end. */
export function openFeed(core: Core, caller: Caller, request: FeedRequest): AsyncIterable<string> {
  const { after, stack: globs } = request;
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
