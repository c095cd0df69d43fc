import { createHmac, randomBytes } from "node:crypto";
import { closeSync, existsSync, fsyncSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ne } from "drizzle-orm";
import { Problem } from "../../model/problem.ts";
import { type Database, writing } from "./database.ts";
import { StreamKey } from "./sealing.ts";
import { ERASED } from "./store.ts";
import { streams } from "./tables.ts";

export function keyFile(folder: string, env: NodeJS.ProcessEnv): string {
  return env.STATETAPE_KEY_FILE || join(folder, "master.key");
}

/** The key that opens a database: `STATETAPE_KEY`, or the key file. `generate` lets a new log make itself one. */
export function loadMasterKey(
  db: Database,
  folder: string,
  env: NodeJS.ProcessEnv,
  { generate }: { generate: boolean },
): Buffer {
  const file = keyFile(folder, env);
  if (!env.STATETAPE_KEY && !existsSync(file)) {
    // In a transaction, so that two processes cannot each generate one.
    writing(db, () => {
      if (existsSync(file)) return;
      if (generate && !firstStream(db)) return writeKeyFile(file, randomBytes(32));
      const advice = generate
        ? "the log cannot be read without its key"
        : "every node of a cluster is given the same key";
      throw new Problem("invalid", `the master key is missing: put it in ${file}, or set STATETAPE_KEY; ${advice}`);
    });
  }
  const key = env.STATETAPE_KEY ? decodeKey(env.STATETAPE_KEY, "STATETAPE_KEY") : readKeyFile(file);
  if (opens(db, key)) return key;
  // A rotation was cut off after it had wrapped every key anew.
  if (!env.STATETAPE_KEY && existsSync(`${file}.next`) && opens(db, readKeyFile(`${file}.next`))) {
    replaceFile(`${file}.next`, file);
    return readKeyFile(file);
  }
  throw new Problem(
    "invalid",
    `the master key is wrong: the log in ${folder} is not sealed with the one in ${env.STATETAPE_KEY ? "STATETAPE_KEY" : file}`,
  );
}

export function opens(db: Database, masterKey: Buffer): boolean {
  const stream = firstStream(db);
  try {
    return !stream || StreamKey.unwrap(stream.name, stream.wrappedKey, masterKey) !== undefined;
  } catch {
    return false;
  }
}

/** Tells keys apart, and gives nothing away. */
export function fingerprintOf(masterKey: Buffer): string {
  return createHmac("sha256", masterKey).update("fingerprint").digest("hex").slice(0, 12);
}

export function readKeyFile(file: string): Buffer {
  return decodeKey(readFileSync(file, "utf8"), file);
}

export function writeKeyFile(file: string, key: Buffer): void {
  writeFileSync(`${file}.new`, `${key.toString("hex")}\n`, { mode: 0o600, flush: true });
  replaceFile(`${file}.new`, file);
}

/** Atomic, and durable when it returns. */
export function replaceFile(from: string, to: string): void {
  renameSync(from, to);
  const folder = openSync(dirname(to), "r");
  fsyncSync(folder);
  closeSync(folder);
}

export function decodeKey(input: string, origin: string): Buffer {
  const text = input.trim();
  if (/^[\da-f]{64}$/i.test(text)) return Buffer.from(text, "hex");
  if (/^[\w+/-]{43}=?$/.test(text)) return Buffer.from(text, "base64");
  throw new Problem("invalid", `${origin} must hold a key of 32 bytes in hex or base64, as from: openssl rand -hex 32`);
}

function firstStream(db: Database): typeof streams.$inferSelect | undefined {
  return db.select().from(streams).where(ne(streams.wrappedKey, ERASED)).orderBy(streams.id).limit(1).get();
}
