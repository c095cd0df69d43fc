import { randomBytes } from "node:crypto";
import type { DocumentRef, NewEvent } from "../../model/events.ts";
import { type Commit, encodeBatch, placeOf } from "./commit.ts";
import { type Base, encodeDocument, type Stored } from "./document-codec.ts";
import type { Stream } from "./store.ts";

/** A commit in the making. */
export class Draft {
  readonly events: NewEvent[] = [];
  readonly #parts: Buffer[] = [];

  constructor(
    readonly stream: Stream,
    readonly actor: string,
    readonly now: number,
  ) {}

  /** Returns the version that the event will have. */
  add(event: NewEvent): number {
    return this.stream.version + this.events.push(event);
  }

  /** Stores a document, as its changes from `base` where that is given. An event must carry the reference. */
  attach(bytes: Buffer, digest: string, base?: Base): Stored {
    const ref: DocumentRef = { commit: this.stream.version + 1, part: this.#parts.length + 1, digest };
    const { parts, chain } = encodeDocument(bytes, base);
    for (const part of parts) this.#parts.push(this.stream.key.seal(placeOf(ref.commit, this.#parts.length + 1), part));
    return { ref, chain };
  }

  clear(): void {
    this.events.length = this.#parts.length = 0;
  }

  seal(masterKey: Buffer): Commit {
    const { stream, actor, now, events } = this;
    const version = stream.version + 1;
    return {
      stream: stream.name,
      version,
      count: events.length,
      id: randomBytes(12),
      parent: stream.head,
      parts: [stream.key.seal(placeOf(version, 0), encodeBatch({ recordedAt: now, actor, events })), ...this.#parts],
      wrappedKey: version === 1 ? stream.key.wrap(masterKey) : undefined,
    };
  }
}
