import { randomBytes } from "node:crypto";
import { chmodSync, copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { type FileHandle, open, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Problem } from "../../model/problem.ts";
import { leaveCluster } from "../cluster/open.ts";
import { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import { DATABASE_FILE, makeDataFolder, openDatabase } from "../log/database.ts";
import { decodeKey, fingerprintOf, keyFile, opens, readKeyFile, replaceFile, writeKeyFile } from "../log/master-key.ts";
import { streams } from "../log/tables.ts";
import { type Verification, verify } from "../log/verify.ts";

/** A consistent copy of the database, taken while it is in use. It never holds the master key. */
export async function takeBackup(core: Core, actor: string): Promise<{ file: FileHandle; fingerprint: string }> {
  const fingerprint = fingerprintOf(core.history.store.masterKey);
  await core.log.write(SYSTEM, actor, (draft) => draft.add({ type: "backup.taken", data: { fingerprint } }));
  const path = join(core.folder, `backup-${randomBytes(6).toString("hex")}`);
  try {
    await core.db.$client.backup(path);
    return { file: await open(path), fingerprint };
  } finally {
    await rm(path, { force: true });
  }
}

export interface Restore {
  backup: string;
  data: string;
  /** The file with the backup's key. Without it, the key is found as the data folder's would be. */
  keyFile?: string | undefined;
  env: NodeJS.ProcessEnv;
}

/** Makes a new data folder from a backup. The folder gets its database only once the key fits and the log verifies. */
export async function restoreBackup(restore: Restore): Promise<Verification> {
  const folder = resolve(restore.data);
  // A journal that a crash left behind would be played into the restored database.
  const left = ["", "-wal"].map((ending) => DATABASE_FILE + ending).find((name) => existsSync(join(folder, name)));
  if (left) throw new Problem("conflict", `${folder} already has a log, in ${left}; give --data a new folder`);
  const key = keyOf(restore);
  const ownKeyFile = restore.keyFile === undefined ? undefined : keyFile(folder, {});
  if (ownKeyFile && existsSync(ownKeyFile) && !readKeyFile(ownKeyFile).equals(key))
    throw new Problem("conflict", `${ownKeyFile} holds another key; give --data a new folder`);

  makeDataFolder(folder);
  const staging = mkdtempSync(join(folder, "restoring-"));
  try {
    copyFileSync(restore.backup, join(staging, DATABASE_FILE));
    chmodSync(join(staging, DATABASE_FILE), 0o600);
    const verification = await check(staging, key);
    if (ownKeyFile) writeKeyFile(ownKeyFile, key);
    replaceFile(join(staging, DATABASE_FILE), join(folder, DATABASE_FILE));
    return verification;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

function keyOf({ keyFile: given, data, env }: Restore): Buffer {
  if (given !== undefined) return readKeyFile(given);
  if (env.STATETAPE_KEY) return decodeKey(env.STATETAPE_KEY, "STATETAPE_KEY");
  if (existsSync(keyFile(data, env))) return readKeyFile(keyFile(data, env));
  throw new Problem(
    "invalid",
    "a backup is sealed, and does not hold its key: give the master key with --key-file, or in STATETAPE_KEY",
  );
}

async function check(folder: string, key: Buffer): Promise<Verification> {
  const db = openDatabase(folder);
  try {
    if (!db.select().from(streams).get()) throw new Problem("invalid", "the file is not a backup: it holds no log");
    if (!opens(db, key))
      throw new Problem("invalid", `the backup is not sealed with this key (fingerprint ${fingerprintOf(key)})`);
    // A node's backup becomes a log of its own, which can then be moved to a new topic.
    leaveCluster({ db });
  } finally {
    db.$client.close();
  }
  const core = await Core.open({ data: folder, env: { STATETAPE_KEY: key.toString("hex") } });
  const verification = await verify(core.history.store).finally(() => core.close());
  const [damage] = verification.damage;
  if (damage)
    throw new Problem(
      "damaged",
      `the backup is damaged at ${damage.stream} commit v${damage.version}: ${damage.reason}`,
    );
  return verification;
}
