// A commit on the wire. One that is larger than a Kafka message goes as several chunks.
import { hash } from "node:crypto";
import { Problem } from "../../model/problem.ts";
import type { Commit } from "../log/commit.ts";
import { FORMAT } from "../log/database.ts";

/** Below Kafka's default limit of 1 MB for a batch. */
export const CHUNK_BYTES = 900_000;

export interface Chunk {
  format: number;
  /** How many partitions the topic had. With any other number, a stream's commits would lose their order. */
  partitions: number;
  stream: string;
  commit: string;
  version: number;
  index: number;
  total: number;
  bytes: Buffer;
}

export function partitionOf(key: string, partitions: number): number {
  return hash("sha256", key, "buffer").readUInt32BE(0) % partitions;
}

export function toMessages(commit: Commit, partitions: number): Buffer[] {
  const { stream, version, count, id, parent, wrappedKey, parts } = commit;
  const header = {
    count,
    parent: parent.toString("hex"),
    wrappedKey: wrappedKey?.toString("hex"),
    sizes: parts.map((part) => part.length),
  };
  const whole = frame(header, parts);
  const total = Math.ceil(whole.length / CHUNK_BYTES);
  return Array.from({ length: total }, (_, index) => {
    const label = { format: FORMAT, partitions, stream, commit: id.toString("hex"), version, index, total };
    return frame(label, [whole.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES)]);
  });
}

export function toChunk(message: Buffer): Chunk {
  const { header, rest } = unframe<Omit<Chunk, "bytes">>(message);
  if (header.format > FORMAT) throw new Problem("invalid", `the topic has commits of format ${header.format}: upgrade`);
  return { ...header, bytes: rest };
}

export function toCommit({ stream, version, commit }: Chunk, whole: Buffer): Commit {
  const { header, rest } = unframe<{ count: number; parent: string; wrappedKey?: string; sizes: number[] }>(whole);
  let end = 0;
  const parts = header.sizes.map((size) => {
    end += size;
    return rest.subarray(end - size, end);
  });
  const wrappedKey = header.wrappedKey === undefined ? undefined : Buffer.from(header.wrappedKey, "hex");
  return {
    stream,
    version,
    count: header.count,
    id: Buffer.from(commit, "hex"),
    parent: Buffer.from(header.parent, "hex"),
    parts,
    wrappedKey,
  };
}

function frame(header: object, bodies: Buffer[]): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), ...bodies]);
}

function unframe<Header>(bytes: Buffer): { header: Header; rest: Buffer } {
  const end = bytes.indexOf("\n");
  try {
    return { header: JSON.parse(bytes.toString("utf8", 0, end)), rest: bytes.subarray(end + 1) };
  } catch {
    throw new Problem("damaged", "the topic holds a message that statetape did not write");
  }
}
