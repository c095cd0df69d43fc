// A document is stored whole, as a keyframe of compressed blocks, or as a delta from an earlier one. A new keyframe
// is written whenever following the deltas would cost too much, so no read gets slower as history grows.
import { hash, subtle } from "node:crypto";
import type { DocumentRef } from "../../model/events.ts";
import { compress, decompress } from "./compression.ts";
import { type Match, refineMatches } from "./matches.ts";
import type { StreamKey } from "./sealing.ts";

export const BLOCK_BYTES = 512 * 1024;
const MAX_DEPTH = 128;
const MAX_PATCH_BYTES = 16 * 1024 * 1024;
/** Fetching and unsealing a delta takes about as long as decompressing this many bytes. */
const DELTA_COST = 16 * 1024;
const MIN_CHAIN_COST = 256 * 1024;
const CHAIN_COST_PER_BYTE = 0.6;

/** The deltas between a document and its keyframe. */
export interface Chain {
  depth: number;
  cost: number;
}

export interface Stored {
  ref: DocumentRef;
  chain: Chain;
}

export interface Base extends Stored {
  bytes: Buffer;
  /** In the order of the new document. */
  matches: Match[];
}

/** A copy from the base, or a patch: a frame that is compressed against a range of the base. */
export type Edit =
  [length: number, baseOffset: number] | [length: number, baseOffset: number, baseLength: number, frameLength: number];

export interface Header extends Chain {
  size: number;
  base?: [commit: number, part: number];
  edits?: Edit[];
}

export function hashDocumentNow(bytes: Uint8Array): string {
  return hash("sha256", bytes);
}

/** A large document is hashed off the main thread, at the price of a copy. */
export async function hashDocument(bytes: Uint8Array): Promise<string> {
  if (bytes.length < BLOCK_BYTES) return hashDocumentNow(bytes);
  return Buffer.from(await subtle.digest("SHA-256", bytes)).toString("hex");
}

/** Keyed, because a bare hash would let someone who sees all but one secret test guesses at it. */
export function digestDocument(key: StreamKey, hash: string): string {
  return key.digest(`document ${hash}`);
}

export function encodeDocument(bytes: Buffer, base?: Base): { parts: Uint8Array[]; chain: Chain } {
  return (base && encodeDelta(bytes, base)) ?? encodeKeyframe(bytes);
}

export function decodeHeader(part: Buffer): { header: Header; frames: Buffer } {
  const end = 4 + part.readUInt32LE(0);
  return { header: JSON.parse(decompress(part.subarray(4, end)).toString()), frames: part.subarray(end) };
}

function encodeHeader(header: Header, frames: Uint8Array[]): Buffer {
  const packed = compress(Buffer.from(JSON.stringify(header)));
  const part = Buffer.concat([Buffer.alloc(4), packed, ...frames]);
  part.writeUInt32LE(packed.length, 0);
  return part;
}

function encodeKeyframe(bytes: Buffer): { parts: Uint8Array[]; chain: Chain } {
  const chain = { depth: 0, cost: 0 };
  const parts: Uint8Array[] = [encodeHeader({ size: bytes.length, ...chain }, [])];
  for (let at = 0; at < bytes.length; at += BLOCK_BYTES) parts.push(compress(bytes.subarray(at, at + BLOCK_BYTES)));
  return { parts, chain };
}

function encodeDelta(bytes: Buffer, base: Base): { parts: Uint8Array[]; chain: Chain } | undefined {
  const matches = refineMatches(bytes, base.bytes, base.matches);
  const patched = matches.reduce((rest, match) => rest - match.length, bytes.length);
  const chain = { depth: base.chain.depth + 1, cost: base.chain.cost + DELTA_COST + patched };
  const affordable = Math.max(MIN_CHAIN_COST, bytes.length * CHAIN_COST_PER_BYTE);
  if (chain.depth > MAX_DEPTH || chain.cost > affordable || patched > MAX_PATCH_BYTES) return undefined;

  const edits: Edit[] = [];
  const frames: Uint8Array[] = [];
  let [at, baseAt] = [0, 0];
  const end = { offset: bytes.length, baseOffset: base.bytes.length, length: 0 };
  for (const { offset, baseOffset, length } of [...matches, end]) {
    if (offset > at) {
      // What lay between the same two matches in the base is the gap's earlier version.
      const similar = base.bytes.subarray(baseAt, Math.min(baseOffset, baseAt + 2 * (offset - at) + 4096));
      const frame = compress(bytes.subarray(at, offset), similar);
      frames.push(frame);
      edits.push([offset - at, baseAt, similar.length, frame.length]);
    }
    if (length > 0) edits.push([length, baseOffset]);
    [at, baseAt] = [offset + length, baseOffset + length];
  }
  const header: Header = { size: bytes.length, ...chain, base: [base.ref.commit, base.ref.part], edits };
  return { parts: [encodeHeader(header, frames)], chain };
}
