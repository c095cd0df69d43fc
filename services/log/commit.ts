import { createHash } from "node:crypto";
import type { LoggedEvent, NewEvent } from "../../model/events.ts";
import { compress, decompress } from "./compression.ts";

/** The stream for what belongs to no stack. No stack can have this name. */
export const SYSTEM = "$system";
export const NO_PARENT: Buffer = Buffer.alloc(32);

/** A sealed batch of events. It counts only if `parent` is the head of its stream. */
export interface Commit {
  stream: string;
  /** The version of its first event. */
  version: number;
  count: number;
  id: Buffer;
  parent: Buffer;
  parts: Buffer[];
  /** A stream's first commit brings its key, which the hash does not cover. */
  wrappedKey?: Buffer | undefined;
}

/** Covers the sealed bytes, so that a chain can be verified without any key. */
export function hashCommit({ stream, version, count, id, parent, parts }: Commit): Buffer {
  const header = JSON.stringify([stream, version, count, id.toString("hex"), parts.map((part) => part.length)]);
  const hash = createHash("sha256").update(parent).update(header);
  for (const part of parts) hash.update(part);
  return hash.digest();
}

export function placeOf(commit: number, part: number): string {
  return `commit v${commit} part ${part}`;
}

/** What a commit's part 0 holds. It is plain JSON: put attribute values in it as text from `stringifyJson`. */
export interface Batch {
  recordedAt: number;
  actor: string;
  events: NewEvent[];
}

export function encodeBatch(batch: Batch): Uint8Array {
  return compress(Buffer.from(JSON.stringify(batch)));
}

export function decodeBatch(bytes: Uint8Array, firstVersion: number): LoggedEvent[] {
  const { recordedAt, actor, events }: Batch = JSON.parse(decompress(bytes).toString());
  return events.map((event, index) =>
    Object.assign(event, { version: firstVersion + index, time: event.time ?? recordedAt, recordedAt, actor }),
  );
}
