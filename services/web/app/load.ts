import { useEffect, useRef, useState } from "preact/hooks";
import type { Input, Operation, Reply } from "../../api/client.ts";
import { client } from "./api.ts";
import { Store, useStore } from "./store.ts";

export interface Loaded<T> {
  /** While `busy`, the answer to the question before, so that a view does not flicker as it is scrubbed. */
  data?: T;
  error?: Error;
  busy: boolean;
  retry(): void;
}

interface Options {
  /** Whether to ask again on `refresh`. */
  live?: boolean;
}

const refreshes = new Store(0);

export function refresh(): void {
  refreshes.set(refreshes.value + 1);
}

/** Loads again whenever `question` changes, and cancels what is no longer wanted. */
export function useLoad<T>(question: unknown, load: (signal: AbortSignal) => Promise<T>, options?: Options): Loaded<T> {
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState<{ key?: string; data?: T; error?: Error }>({});
  const key = JSON.stringify([question, attempt]);
  // A refresh waits for the load under way, or a slow one would never end.
  const [latest, underWay] = [useStore(refreshes), useRef<number | undefined>(undefined)];
  const round = underWay.current ?? latest;
  useEffect(() => {
    const controller = new AbortController();
    const settle = (next: Parameters<typeof setAnswer>[0]): void => {
      if (controller.signal.aborted) return;
      underWay.current = undefined;
      setAnswer(next);
    };
    underWay.current = round;
    load(controller.signal).then(
      (data) => settle({ key, data }),
      // A refresh that fails leaves the last answer beside the error.
      (error) => settle((last) => ({ key, error, data: last.key === key ? last.data : undefined })),
    );
    return () => controller.abort();
  }, [key, options?.live && round]);
  const busy = answer.key !== key;
  return { data: answer.data, error: busy ? undefined : answer.error, busy, retry: () => setAttempt(attempt + 1) };
}

export function useCall<Op extends Operation>(operation: Op, input?: Input<Op>, options?: Options): Loaded<Reply<Op>> {
  return useLoad([operation, input], (signal) => client.call(operation, { ...input, signal }), options);
}

/** Every page of a list. */
export function useAll<Op extends Operation>(
  operation: Op,
  list: keyof Reply<Op>,
  input?: Input<Op>,
  options?: Options,
): Loaded<Reply<Op>> {
  return useLoad([operation, input], (signal) => client.all(operation, list, { ...input, signal }), options);
}

export interface Action<Args extends unknown[]> {
  run(...args: Args): Promise<void>;
  busy: boolean;
  error?: Error;
}

/** Something that the user sets off. */
export function useAction<Args extends unknown[]>(work: (...args: Args) => Promise<unknown>): Action<Args> {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const run = async (...args: Args): Promise<void> => {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await work(...args);
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: error as Error });
    }
  };
  return { ...state, run };
}
