import zstd from "@bokuweb/zstd-wasm";

const LEVEL = 3;
const NO_DICTIONARY = new Uint8Array(0);

await zstd.init();
const compressor = zstd.createCCtx();
const decompressor = zstd.createDCtx();

/** A zstd frame. With `similar` bytes as its dictionary, it costs about what differs from them. */
export function compress(bytes: Uint8Array, similar: Uint8Array = NO_DICTIONARY): Uint8Array {
  return zstd.compressUsingDict(compressor, bytes, similar, LEVEL);
}

export function decompress(frame: Uint8Array, similar: Uint8Array = NO_DICTIONARY): Buffer {
  const bytes = zstd.decompressUsingDict(decompressor, frame, similar);
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
