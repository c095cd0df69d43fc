import { randomBytes } from "node:crypto";
import { chmodSync, copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { type FileHandle, open, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Problem } from "../../model/problem.ts";
import { leaveCluster } from "../cluster/open.ts";
import { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import { DATABASE_FILE, openDatabase } from "../log/database.ts";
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
  /** The file with the backup's key. Without it, the key comes from the environment. */
  key?: string | undefined;
  env: NodeJS.ProcessEnv;
}

/** Makes a new data folder from a backup. The folder gets its database only once the key fits and the log verifies. */
export async function restoreBackup({ backup, data, key: given, env }: Restore): Promise<Verification> {
  const folder = resolve(data);
  if (existsSync(join(folder, DATABASE_FILE)))
    throw new Problem("conflict", `${folder} already has a log; give --data a new folder`);
  const file = given ?? keyFile(folder, env);
  const fromEnv = given === undefined && env.STATETAPE_KEY;
  if (!fromEnv && given === undefined && !existsSync(file)) {
    throw new Problem(
      "invalid",
      "a backup is sealed, and does not hold its key: give the master key with --key-file, or in STATETAPE_KEY",
    );
  }
  const key = fromEnv ? decodeKey(fromEnv, "STATETAPE_KEY") : readKeyFile(file);

  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const staging = mkdtempSync(join(folder, "restoring-"));
  try {
    copyFileSync(backup, join(staging, DATABASE_FILE));
    chmodSync(join(staging, DATABASE_FILE), 0o600);
    const verification = await check(staging, key);
    if (given !== undefined) writeKeyFile(join(folder, "master.key"), key);
    replaceFile(join(staging, DATABASE_FILE), join(folder, DATABASE_FILE));
    return verification;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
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
