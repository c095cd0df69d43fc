import { type Core, SELF } from "../../core.ts";
import { SYSTEM } from "../../log/commit.ts";
import { type KeyPair, newKeyPair } from "./signing.ts";

declare module "../../../model/events.ts" {
  interface EventPayloads {
    "signing-key.created": { data: { publicKey: string }; raw: { privateKey: string } };
  }
}

/** Made on first use. It is sealed in the log, so it outlives a master key, and every node has the same one. */
export function signingKey(core: Core): Promise<KeyPair> {
  return core.log.write(SYSTEM, SELF, (draft) => {
    for (const event of core.history.store.events(draft.stream)) {
      if (event.type === "signing-key.created") return { ...event.data, ...event.raw };
    }
    const { publicKey, privateKey } = newKeyPair();
    draft.add({ type: "signing-key.created", data: { publicKey }, raw: { privateKey } });
    return { publicKey, privateKey };
  });
}
