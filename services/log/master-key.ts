import { randomBytes } from "node:crypto";
import { closeSync, existsSync, fsyncSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Problem } from "../../model/problem.ts";

export const KEY_FILE = "master.key";

/**
 * The master key: `STATETAPE_KEY`, or else the key file, which is generated only if `generate` allows it.
 * Call it inside a write transaction, so that two processes cannot each generate one.
 */
export function loadMasterKey(folder: string, env: NodeJS.ProcessEnv, { generate }: { generate: boolean }): Buffer {
  if (env.STATETAPE_KEY) return decodeKey(env.STATETAPE_KEY, "STATETAPE_KEY");
  const file = env.STATETAPE_KEY_FILE || join(folder, KEY_FILE);
  if (!existsSync(file)) {
    if (!generate) {
      const advice = "Restore that file, or set STATETAPE_KEY; the log cannot be read without its key";
      throw new Problem("invalid", `the master key is missing: there is no ${file}. ${advice}`);
    }
    writeKeyFile(file, randomBytes(32));
  }
  return decodeKey(readFileSync(file, "utf8"), file);
}

export function writeKeyFile(file: string, key: Buffer): void {
  writeFileSync(`${file}.new`, `${key.toString("hex")}\n`, { mode: 0o600, flush: true });
  renameSync(`${file}.new`, file);
  const folder = openSync(dirname(file), "r");
  fsyncSync(folder);
  closeSync(folder);
}

export function decodeKey(input: string, origin: string): Buffer {
  const text = input.trim();
  if (/^[\da-f]{64}$/i.test(text)) return Buffer.from(text, "hex");
  if (/^[\w+/-]{43}=?$/.test(text)) return Buffer.from(text, "base64");
  throw new Problem("invalid", `${origin} must hold a key of 32 bytes in hex or base64, as from: openssl rand -hex 32`);
}
