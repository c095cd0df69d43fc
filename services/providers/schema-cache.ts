// A cached schema is the plugin's own reply, after a checksum of it.
import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import type { Binary } from "./binaries.ts";

export async function readCachedSchema(folder: string, binary: Binary): Promise<Buffer | undefined> {
  const file = await readFile(fileFor(folder, binary)).catch(() => undefined);
  const reply = file?.subarray(4);
  return reply?.length && file!.readUInt32BE() === crc32(reply) ? reply : undefined;
}

export async function cacheSchema(folder: string, binary: Binary, reply: Buffer): Promise<void> {
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32BE(crc32(reply));
  const partial = join(folder, `${randomUUID()}.partial`);
  await mkdir(folder, { recursive: true });
  await writeFile(partial, [checksum, reply]);
  await rename(partial, fileFor(folder, binary));
}

function fileFor(folder: string, { name, version, identity }: Binary): string {
  return join(folder, `${name}-${version}-${createHash("sha256").update(identity).digest("hex").slice(0, 16)}`);
}
