import { LRUCache } from "lru-cache";
import type { DocumentRef } from "../../model/events.ts";
import { Problem } from "../../model/problem.ts";
import { decompress } from "./compression.ts";
import {
  BLOCK_BYTES,
  type Chain,
  decodeHeader,
  digestDocument,
  type Header,
  hashDocumentNow,
} from "./document-codec.ts";
import type { Store, Stream } from "./store.ts";

const CACHE_BYTES = 24 * 1024 * 1024;

interface Span {
  offset: number;
  length: number;
  baseOffset: number;
  patch?: { frame: Buffer; baseLength: number; bytes?: Buffer };
}

interface Layer {
  id: string;
  commit: number;
  part: number;
  header: Omit<Header, "edits">;
  spans: Span[];
}

/** Reads any range of one stored document, without rebuilding the rest. */
export interface Document {
  size: number;
  chain: Chain;
  read(offset: number, length: number): Buffer;
}

export class Documents {
  readonly #layers = new LRUCache<string, Layer>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ spans }) => spans.reduce((sum, span) => sum + 200 + (span.patch ? span.length : 0), 200),
  });
  /** Counted, not weighed: a small document's blocks are quick to read again, and would only pile up. */
  readonly #blocks = new LRUCache<string, Buffer>({ max: CACHE_BYTES / BLOCK_BYTES });

  constructor(private readonly store: Store) {}

  /** The whole document, byte for byte, checked against its digest. */
  read(stream: Stream, ref: DocumentRef): Buffer {
    const document = this.open(stream, ref);
    const bytes = document.read(0, document.size);
    if (digestDocument(stream.key, hashDocumentNow(bytes)) !== ref.digest) {
      throw new Problem("damaged", `a document in ${stream.name} commit v${ref.commit} does not match its digest`);
    }
    return bytes;
  }

  open(stream: Stream, ref: Pick<DocumentRef, "commit" | "part">): Document {
    const layers = [this.#layer(stream, ref.commit, ref.part)];

    const read = (depth: number, offset: number, length: number): Buffer => {
      const out = Buffer.allocUnsafe(length);
      copy(depth, offset, offset + length, out, 0);
      return out;
    };

    const copy = (depth: number, from: number, to: number, out: Buffer, outAt: number): void => {
      layers[depth] ??= this.#layer(stream, ...layers[depth - 1]!.header.base!);
      const layer = layers[depth];
      if (!layer.header.base) {
        for (let at = from; at < to; ) {
          const start = at % BLOCK_BYTES;
          const block = this.#block(stream, layer, (at - start) / BLOCK_BYTES);
          at += block.copy(out, outAt + at - from, start, Math.min(block.length, start + to - at));
        }
        return;
      }
      for (let index = spanAt(layer.spans, from), at = from; at < to; index++) {
        const { offset, length, baseOffset, patch } = layer.spans[index]!;
        const [start, end] = [at - offset, Math.min(length, to - offset)];
        if (patch) {
          patch.bytes ??= decompress(patch.frame, read(depth + 1, baseOffset, patch.baseLength));
          patch.bytes.copy(out, outAt + at - from, start, end);
        } else copy(depth + 1, baseOffset + start, baseOffset + end, out, outAt + at - from);
        at = offset + end;
      }
    };

    const { size, depth, cost } = layers[0]!.header;
    return {
      size,
      chain: { depth, cost },
      read(offset, length) {
        if (offset + length > size) throw new Problem("damaged", "a projection is damaged; run `statetape rebuild`");
        return read(0, offset, length);
      },
    };
  }

  #layer(stream: Stream, commit: number, part: number): Layer {
    const id = `${stream.id} ${commit} ${part}`;
    const cached = this.#layers.get(id);
    if (cached) return cached;
    const { header, frames } = decodeHeader(this.store.part(stream, commit, part));
    const { edits = [], ...rest } = header;
    const spans: Span[] = [];
    let [offset, frameAt] = [0, 0];
    for (const [length, baseOffset, baseLength, frameLength = 0] of edits) {
      const frame = baseLength === undefined ? undefined : frames.subarray(frameAt, frameAt + frameLength);
      spans.push({ offset, length, baseOffset, patch: frame && { frame, baseLength: baseLength!, bytes: undefined } });
      offset += length;
      frameAt += frameLength;
    }
    const layer = { id, commit, part, header: rest, spans };
    this.#layers.set(id, layer);
    return layer;
  }

  #block(stream: Stream, { id, commit, part }: Layer, index: number): Buffer {
    const blockId = `${id} ${index}`;
    let block = this.#blocks.get(blockId);
    if (!block) {
      block = decompress(this.store.part(stream, commit, part + 1 + index));
      this.#blocks.set(blockId, block);
    }
    return block;
  }
}

function spanAt(spans: Span[], offset: number): number {
  let [low, high] = [0, spans.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (spans[middle]!.offset <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}
