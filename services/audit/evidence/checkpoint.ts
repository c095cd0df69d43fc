import { canonicalJson } from "../../../model/json.ts";
import { Problem } from "../../../model/problem.ts";
import { formatTime } from "../../../model/time.ts";
import type { Core } from "../../core.ts";
import type { Store, Stream } from "../../log/store.ts";
import { type Damage, type Verification, verify } from "../../log/verify.ts";
import type { Checkpoint } from "./checkpoint-format.ts";
import { checkSignature, fingerprintOf, type KeyPair, signText } from "./signing.ts";

/** Signs the heads of some streams. A damaged chain is never signed. */
export async function signCheckpoint(core: Core, signed: Stream[], key: KeyPair): Promise<Checkpoint> {
  const time = formatTime(core.now());
  const [damage] = (await verify(core.history.store, new Set(signed.map(({ name }) => name)))).damage;
  if (damage) {
    throw new Problem(
      "damaged",
      `nothing was signed, because ${damage.stream} commit v${damage.version} is damaged: ${damage.reason}`,
    );
  }
  const statement = {
    format: "statetape-checkpoint-1" as const,
    time,
    key: fingerprintOf(key.publicKey),
    streams: signed.map(({ name, version, head }) => ({ name, version, head: head.toString("hex") })),
  };
  return { ...statement, signature: signText(canonicalJson(statement), key) };
}

/**
 * Checks every chain, and that each still passes through the checkpoint. Whoever can edit the database can make the
 * hashes agree again, and replace the key in it, so both the checkpoint and the key come from outside.
 */
export async function verifyAgainst(
  store: Store,
  { signature, ...statement }: Checkpoint,
  publicKey: string,
): Promise<Verification> {
  checkSignature(canonicalJson(statement), signature, publicKey, "the checkpoint");
  // Read first, so that the verification covers at least as much.
  const heads = new Map(store.heads().map((row) => [row.name, row]));
  const chains = await verify(store);
  const departures = statement.streams.flatMap(({ name, version, head }): Damage[] => {
    if (chains.damage.some(({ stream }) => stream === name)) return [];
    const stream = heads.get(name);
    if (!stream) return [{ stream: name, version: 1, reason: "its stream is in the checkpoint, and not in the log" }];
    if (stream.version < version) {
      return [
        {
          stream: name,
          version: stream.version + 1,
          reason: `the log is cut short here; the checkpoint has it up to v${version}`,
        },
      ];
    }
    const [commit] = store.commits(stream, version);
    if (commit!.hash.toString("hex") === head) return [];
    return [
      {
        stream: name,
        version: commit!.version,
        reason: "it, or one before it, has been rewritten since the checkpoint",
      },
    ];
  });
  const damage = [...chains.damage, ...departures];
  return { ...chains, ok: damage.length === 0, damage };
}
