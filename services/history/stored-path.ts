import type { Path } from "../../model/path.ts";
import type { Stream } from "../log/store.ts";

/**
 * A path as a revision stores it. The first name comes from the provider's schema. Any other can be a map's key, and so
 * a secret, even one that is recognised only later: each is stored as 48 bits of its keyed digest.
 */
export function storedPath({ key }: Stream, path: Path): Path {
  const digest = (name: string): string => Buffer.from(key.digest(`name ${name}`), "hex").toString("base64url", 0, 6);
  return path.map((step, depth) => (depth > 0 && typeof step === "string" ? digest(step) : step));
}
