import { closeSync, openSync, read, readFileSync, readSync, type Stats } from "node:fs";
import { promisify } from "node:util";
import { about, Problem } from "../../../model/problem.ts";
import { decompressFile } from "./decompress.ts";
import type { PendingFile } from "./run.ts";
import { tooLarge } from "./sizes.ts";

type ReadInto = PendingFile["readInto"];

/** Reads files to be surveyed. It takes turns between two buffers: fresh memory costs more than the read itself. */
export class FileReader {
  readonly #buffers = [Buffer.alloc(0), Buffer.alloc(0)];

  constructor(private readonly maxBytes: number) {}

  /** The contents, decompressed, and a way to get them again. Earlier contents are overwritten, except `held`. */
  read(name: string, stats: Stats, held: Buffer | undefined): { bytes: Buffer; readInto: ReadInto } {
    if (stats.size > this.maxBytes) throw tooLarge(this.maxBytes, `${name}: it is`);
    const stored = stats.isFile() ? this.#readFile(name, stats.size, held) : readFileSync(name);
    const bytes = about(name, () => decompressFile(stored, this.maxBytes));
    // A pipe can be read only once.
    const readInto = !stats.isFile() ? bytes.copy.bind(bytes) : bytes === stored ? rereader(name) : decompressor(name);
    return { bytes, readInto };
  }

  #readFile(name: string, size: number, held: Buffer | undefined): Buffer {
    const index = this.#buffers[0]!.buffer === held?.buffer ? 1 : 0;
    if (this.#buffers[index]!.length < size) this.#buffers[index] = Buffer.allocUnsafeSlow(size + (size >> 4));
    const target = this.#buffers[index]!.subarray(0, size);
    return target.subarray(0, readStart(name, target));
  }
}

export function readStart(name: string, target: Buffer): number {
  const file = openSync(name, "r");
  try {
    return readSync(file, target);
  } finally {
    closeSync(file);
  }
}

function rereader(name: string): ReadInto {
  return async (target) => {
    // Opened at once, so that the read is under way before this thread gets busy.
    const file = openSync(name, "r");
    const { bytesRead } = await promisify(read)(file, target, 0, target.length, 0).finally(() => closeSync(file));
    checkLength(name, bytesRead, target);
  };
}

function decompressor(name: string): ReadInto {
  return (target) => {
    const bytes = about(name, () => decompressFile(readFileSync(name), target.length));
    checkLength(name, bytes.copy(target), target);
  };
}

function checkLength(name: string, length: number, target: Buffer): void {
  if (length !== target.length) throw new Problem("invalid", `${name}: it changed during the import`);
}
