import { hash, pbkdf2, pbkdf2Sync } from "node:crypto";
import { promisify } from "node:util";

/** Below this another thread saves nothing, and above it the copies that it needs cost too much memory. */
const THREADED_BYTES = { from: 256 * 1024, to: 16 * 1024 * 1024 };

/** Whether a body is what its `Content-MD5` header says. This takes longer than all the rest of a write. */
export async function matchesMd5(bytes: Buffer, header: string): Promise<boolean> {
  const claimed = Buffer.from(header, "base64");
  if (bytes.length < THREADED_BYTES.from || bytes.length > THREADED_BYTES.to)
    return hash("md5", bytes, "buffer").equals(claimed);
  // Node runs MD5 off the main thread only within an HMAC, which takes a long key's hash for the key (RFC 2104).
  const derived = await promisify(pbkdf2)(bytes, "", 1, 16, "md5");
  return derived.equals(pbkdf2Sync(claimed, "", 1, 16, "md5"));
}
