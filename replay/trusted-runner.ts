import type { Runner } from "./evaluator.ts";
import { createRuntime, type TwinOf } from "./guest/runtime.ts";

/**
 * Runs policies in this thread, with its rights and with no caps: only for statetape's own, and for a user's unit
 * tests. The runtime keeps its state in modules, so a thread can use one at a time.
 */
export function trustedRunner(policies: unknown, twinOf: TwinOf): Runner {
  const { start, run } = createRuntime([policies], twinOf);
  return { start, run, locate: (_, stack) => /([^\s/\\(]+:\d+):\d+\)?$/m.exec(stack ?? "")?.[1] };
}
