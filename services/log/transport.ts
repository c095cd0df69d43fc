import type { Commit } from "./commit.ts";
import type { Store } from "./store.ts";

/** Decides which commits enter the log, and brings them to this node's store. */
export interface Transport {
  /** Resolves true once the commit is durable and folded here, or false if another took its place. */
  append(commit: Commit): Promise<boolean>;
  /** Resolves once this node has folded everything that was acknowledged on the stream before the call. */
  catchUp(stream: string): Promise<void>;
  close(): Promise<void>;
}

/** With one machine the store is the log. Processes that share it take turns through SQLite's write lock. */
export function embeddedTransport(store: Store): Transport {
  return {
    append: async (commit) => store.accept(commit),
    catchUp: async () => {},
    close: async () => {},
  };
}
