// Programs and custom providers are the user's code, and run in this process.
import { createContext, Script } from "node:vm";
import type { Problem } from "../../model/problem.ts";

const CALL = new Script("call()");
const context = createContext({ call: undefined });

/** Throws `late` in place of a call that does not return. No timer could interrupt a loop, but a script's timeout does. */
export function interruptAfter<T>(seconds: number, late: () => Problem, call: () => T): T {
  context.call = call;
  try {
    return CALL.runInContext(context, { timeout: Math.ceil(seconds * 1000), displayErrors: false });
  } catch (error) {
    throw (error as NodeJS.ErrnoException | undefined)?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? late() : error;
  }
}

/** The same for a call that may wait. A loop that begins after its first `await` cannot be interrupted. */
export async function withDeadline<T>(
  seconds: number,
  late: Problem,
  call: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(late), seconds * 1000);
  try {
    const started = interruptAfter(
      seconds,
      () => late,
      () => call(deadline.signal),
    );
    return await untilAborted(Promise.resolve(started), deadline.signal);
  } finally {
    clearTimeout(timer);
  }
}

export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
