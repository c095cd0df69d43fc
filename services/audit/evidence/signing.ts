import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  hash,
  type KeyObject,
  sign,
  verify,
} from "node:crypto";
import { Problem } from "../../../model/problem.ts";

export interface KeyPair {
  /** In PEM, as SPKI and PKCS #8. */
  publicKey: string;
  privateKey: string;
}

export function newKeyPair(): KeyPair {
  return generateKeyPairSync("ed25519", {
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
}

export function signText(text: string, { privateKey }: KeyPair): string {
  return sign(null, Buffer.from(text), createPrivateKey(privateKey)).toString("base64");
}

/** `subject` is what the error calls the text. */
export function checkSignature(text: string, signature: string, publicKey: string, subject: string): void {
  if (verify(null, Buffer.from(text), readPublicKey(publicKey), Buffer.from(signature, "base64"))) return;
  throw new Problem(
    "invalid",
    `the signature of ${subject} is wrong: it has been changed, or was signed with another key`,
  );
}

/** For telling keys apart: the SHA-256 of the key in DER. */
export function fingerprintOf(publicKey: string): string {
  return hash("sha256", readPublicKey(publicKey).export({ type: "spki", format: "der" }));
}

function readPublicKey(text: string): KeyObject {
  const [, body = ""] = /-----BEGIN PUBLIC KEY-----([^-]+)-----END PUBLIC KEY-----/.exec(text) ?? [];
  try {
    const key = createPublicKey({ key: Buffer.from(body, "base64"), type: "spki", format: "der" });
    if (key.asymmetricKeyType === "ed25519") return key;
  } catch {
    // Reported below, like a key of another kind.
  }
  throw new Problem("invalid", "the public key is not an Ed25519 key in PEM, as `statetape public-key` prints it");
}
