import type { Problem } from "../../model/problem.ts";
import type { Commit } from "./commit.ts";
import type { Store } from "./store.ts";

/** Decides which commits enter the log, and brings them to this node's store. */
export interface Transport {
  /** Resolves true once the commit is durable and folded here, or false if another took its place. */
  append(commit: Commit): Promise<boolean>;
  /** Resolves once this node has folded all that was acknowledged before the call: on these streams, or on all. */
  catchUp(...streams: string[]): Promise<void>;
  /** Whether the scheduled work with this key falls to this node. */
  owns(key: string): boolean;
  /** Starts to take a share of the scheduled work. Only servers do. */
  shareWork(): Promise<void>;
  /** Whether a process, named as `NODE` is, is known to share the work no more. */
  hasLeft(node: string): boolean;
  /** Why this node can no longer follow the log, if it cannot. */
  readonly failure?: Problem | undefined;
  close(): Promise<void>;
}

/** With one machine the store is the log. Processes that share it take turns through SQLite's write lock. */
export function embeddedTransport(store: Store): Transport {
  return {
    append: async (commit) => store.accept(commit),
    catchUp: async () => {},
    owns: () => true,
    shareWork: async () => {},
    hasLeft: () => false,
    close: async () => {},
  };
}
