import { createHmac, randomBytes } from "node:crypto";
import type { Recognised } from "../../model/secrets/recognise.ts";
import { Redactor } from "../../model/secrets/redactor.ts";

/** For a plan by itself. Its digests have a key of their own, so that they say nothing about any stack's secrets. */
export function ownRedactor(recognised: Recognised): Redactor {
  const key = randomBytes(32);
  return new Redactor(recognised, (text) => createHmac("sha256", key).update(text).digest("hex").slice(0, 16));
}
