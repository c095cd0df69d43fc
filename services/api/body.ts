import type { IncomingMessage } from "node:http";
import { Problem } from "../../model/problem.ts";
import { limitSettings } from "../config.ts";
import type { Core } from "../core.ts";

export const MAX_JSON_BYTES = 16_000_000;

export function maxFileBytes(core: Core): number {
  return core.config.get(limitSettings).maxFileMegabytes * 1e6;
}

/** Reads a whole body, and refuses it as soon as it is known to pass the limit. */
export async function readBody(
  request: Request,
  incoming: IncomingMessage | undefined,
  limit: number,
): Promise<Buffer> {
  const tooLarge = (): Problem => new Problem("too-large", `the body is larger than the limit of ${limit / 1e6} MB`);
  if (Number(request.headers.get("content-length")) > limit) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    // Node's own stream is several times faster than the web stream around it.
    for await (const chunk of incoming?.iterator({ destroyOnReturn: false }) ?? request.body ?? []) {
      size += chunk.length;
      if (size > limit) break;
      chunks.push(chunk);
    }
  } catch {
    throw new Problem("invalid", "the body is cut off");
  }
  if (size > limit) throw tooLarge();
  return chunks.length === 1
    ? Buffer.from(chunks[0]!.buffer, chunks[0]!.byteOffset, size)
    : Buffer.concat(chunks, size);
}
