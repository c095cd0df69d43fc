import { gunzipSync } from "node:zlib";
import zstd from "@bokuweb/zstd-wasm";
import { Problem } from "../../../model/problem.ts";
import "../../log/compression.ts";
import { tooLarge } from "./sizes.ts";

const GZIP = Buffer.from([0x1f, 0x8b]);
const ZSTD = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);
/** The decoder's heap must hold all of its output. */
const MAX_ZSTD_BYTES = 1e9;
const ZSTD_OUT_OF_ROOM = "code -70";

export const COMPRESSED_NAME = /\.(?:gz|zst)$/i;

/** A file's contents, if it is gzip or zstd; otherwise the same buffer. */
export function decompressFile(bytes: Buffer, maxBytes: number): Buffer {
  const startsWith = (magic: Buffer): boolean => magic.equals(bytes.subarray(0, magic.length));
  try {
    if (startsWith(GZIP)) return gunzipSync(bytes, { maxOutputLength: maxBytes, chunkSize: 1 << 20 });
    return startsWith(ZSTD) ? unzstd(bytes, Math.min(maxBytes, MAX_ZSTD_BYTES)) : bytes;
  } catch (error) {
    if (error instanceof RangeError) throw tooLarge(maxBytes, "once decompressed, it is");
    throw new Problem("invalid", "its compressed data is damaged or cut off");
  }
}

/** A frame that was written as a stream does not say its size, so that is guessed until it is enough. */
function unzstd(frame: Buffer, maxBytes: number): Buffer {
  if (declaredSize(frame) > maxBytes) throw new RangeError();
  for (let room = frame.length * 64; ; room *= 4) {
    try {
      const bytes = zstd.decompress(frame, { defaultHeapSize: Math.min(room, maxBytes) });
      return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    } catch (error) {
      if (!(error as Error).message.endsWith(ZSTD_OUT_OF_ROOM) || declaredSize(frame) > 0) throw error;
      if (room >= maxBytes) throw new RangeError();
    }
  }
}

/** The size in a frame's header (RFC 8878), or 0 if it has none. */
function declaredSize(frame: Buffer): number {
  const descriptor = frame[4] ?? 0;
  const singleSegment = (descriptor >> 5) & 1;
  const at = 6 - singleSegment + [0, 1, 2, 4][descriptor & 3]!;
  const width = [singleSegment, 2, 4, 8][descriptor >> 6]!;
  const size = frame.subarray(at, at + width).reduceRight((sum, byte) => sum * 256 + byte, 0);
  return width === 2 ? size + 256 : size;
}
