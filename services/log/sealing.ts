import { createCipheriv, createDecipheriv, createHmac, hash, hkdfSync, randomBytes } from "node:crypto";
import { Problem } from "../../model/problem.ts";

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** AES-256-GCM. `place` is authenticated, so sealed bytes cannot be moved elsewhere. */
export function seal(key: Buffer, place: string, clear: Uint8Array, nonce: Buffer = randomBytes(NONCE_BYTES)): Buffer {
  const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(Buffer.from(place));
  return Buffer.concat([nonce, cipher.update(clear), cipher.final(), cipher.getAuthTag()]);
}

export function unseal(key: Buffer, place: string, sealed: Buffer): Buffer {
  try {
    const decipher = createDecipheriv("aes-256-gcm", key, sealed.subarray(0, NONCE_BYTES));
    decipher.setAAD(Buffer.from(place)).setAuthTag(sealed.subarray(-TAG_BYTES));
    const clear = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
    decipher.final();
    return clear;
  } catch {
    throw new Problem("damaged", `${place} cannot be unsealed; run \`statetape verify\``);
  }
}

/** One stream's keys. They never change: rotating the master key only wraps them again. */
export class StreamKey {
  readonly #dataKey: Buffer;
  readonly #digestKey: string;

  constructor(
    readonly stream: string,
    dataKey: Buffer = randomBytes(32),
  ) {
    this.#dataKey = dataKey;
    this.#digestKey = Buffer.from(hkdfSync("sha256", dataKey, "", "digest", 32)).toString("hex");
  }

  static unwrap(stream: string, wrapped: Buffer, masterKey: Buffer): StreamKey {
    return new StreamKey(stream, unseal(masterKey, `the key of ${stream}`, wrapped));
  }

  wrap(masterKey: Buffer): Buffer {
    return seal(masterKey, `the key of ${this.stream}`, this.#dataKey);
  }

  seal(place: string, clear: Uint8Array): Buffer {
    return seal(this.#dataKey, `${this.stream} ${place}`, clear);
  }

  /** For projections, which a rebuild must reproduce exactly: the nonce is derived from what is sealed. */
  sealRepeatably(place: string, clear: Uint8Array): Buffer {
    const nonce = createHmac("sha256", this.#digestKey).update(`${place}\n`).update(clear).digest();
    return seal(this.#dataKey, `${this.stream} ${place}`, clear, nonce.subarray(0, NONCE_BYTES));
  }

  unseal(place: string, sealed: Buffer): Buffer {
    return unseal(this.#dataKey, `${this.stream} ${place}`, sealed);
  }

  /** A keyed digest, as 32 hex digits. Cutting the hash short rules out length extension, at a third of HMAC's cost. */
  digest(text: string): string {
    return hash("sha256", this.#digestKey + text).slice(0, 32);
  }
}
