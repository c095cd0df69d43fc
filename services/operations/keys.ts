import { randomBytes } from "node:crypto";
import { eq } from "drizzle-orm";
import { Problem } from "../../model/problem.ts";
import { isClustered } from "../cluster/open.ts";
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import { type Database, scrub, writing } from "../log/database.ts";
import { decodeKey, fingerprintOf, keyFile, replaceFile, writeKeyFile } from "../log/master-key.ts";
import { ERASED } from "../log/store.ts";
import { streams } from "../log/tables.ts";

export interface Rotation {
  fingerprint: string;
  /** Where the new key and the old one are, unless they come from the environment. */
  file?: string | undefined;
  oldFile?: string | undefined;
}

/** Wraps every stream's key with a new master key. The log itself does not change. Close the core afterwards. */
export async function rotateKey(core: Core, actor: string): Promise<Rotation> {
  const { db, env } = core;
  const { store } = core.history;
  refuseInCluster(core, "rotate its key");
  if (env.STATETAPE_KEY && !env.STATETAPE_NEW_KEY) {
    throw new Problem("invalid", "the key comes from STATETAPE_KEY, so put the new one in STATETAPE_NEW_KEY");
  }
  const key = env.STATETAPE_NEW_KEY ? decodeKey(env.STATETAPE_NEW_KEY, "STATETAPE_NEW_KEY") : randomBytes(32);
  const file = env.STATETAPE_KEY ? undefined : keyFile(core.folder, env);
  takeSoleUse(db);

  const fingerprint = fingerprintOf(key);
  // Earlier backups need the old key, and this may be its only copy.
  const oldFile = file && `${file}.${fingerprintOf(store.masterKey)}`;
  if (oldFile) writeKeyFile(oldFile, store.masterKey);
  // The new key is on disk before anything depends on it, and the old one stays until nothing does.
  if (file) writeKeyFile(`${file}.next`, key);
  await core.log.write(SYSTEM, actor, (draft) => draft.add({ type: "key.rotated", data: { fingerprint } }));
  writing(db, () => {
    for (const name of store.streamNames()) {
      db.update(streams)
        .set({ wrappedKey: store.stream(name)!.key.wrap(key) })
        .where(eq(streams.name, name))
        .run();
    }
  });
  if (file) replaceFile(`${file}.next`, file);
  scrub(db);
  return { fingerprint, file, oldFile };
}

/** Makes a stack unreadable for good, by destroying its key. If it is cut off, running it again finishes it. */
export async function eraseStack(core: Core, stack: string, actor: string): Promise<void> {
  const { history } = core;
  refuseInCluster(core, "erase a stack");
  if (!history.store.head(stack)?.wrappedKey.equals(ERASED)) {
    const lock = history.timeline(history.stack(stack)).lock();
    if (lock) throw new Problem("conflict", `${stack} is locked by ${lock.actor}`);
    await core.log.write(SYSTEM, actor, (draft) => draft.add({ type: "stack.erased", data: { stack } }));
    history.erase(stack);
  }
  scrub(core.db);
}

function refuseInCluster(core: Core, what: string): void {
  if (!isClustered(core.history.store)) return;
  const way = "run `cluster leave`, do it there, `cluster join` a new topic, and delete the old one";
  throw new Problem("conflict", `a cluster cannot ${what}, because Kafka keeps the wrapped keys: ${way}`);
}

/** Another process would go on wrapping new streams' keys with the old master key. */
function takeSoleUse(db: Database): void {
  db.$client.pragma("busy_timeout = 1000");
  db.$client.pragma("locking_mode = EXCLUSIVE");
  try {
    db.$client.exec("BEGIN EXCLUSIVE; COMMIT");
  } catch {
    throw new Problem("conflict", "another process has the data folder open; stop the server first");
  }
}
