// What runs beside the policies: in QuickJS for a replay, and in Node itself for a unit test.
import type { Policy } from "../policy.ts";
import type { Batch, Guest, Handle, Ran, Selection } from "../protocol.ts";
import { beginReads, connect, endReads, update } from "./cells.ts";
import { type Chosen, runCheck } from "./check.ts";
import { forgetResources } from "./resources.ts";
import { forgetTokens, revive } from "./values.ts";
import type { Watcher } from "./watcher.ts";

interface Runtime extends Guest {
  /** The place in the last batch of the check that ran last. */
  running(): number;
}

/** Gives the default export of a bundle's twin, or else the texts that a secret may be compared with. */
export type TwinOf = (bundle: number, watcher: Watcher) => { exported: unknown } | string[];

/** `bundles` holds the default export of each bundle. */
export function createRuntime(bundles: unknown[], twinOf: TwinOf): Runtime {
  let chosen: (Chosen & { reads: Map<Handle, number[]> })[] = [];
  let running = 0;
  return {
    start(selections, ask) {
      connect(ask);
      forgetResources();
      forgetTokens();
      chosen = (JSON.parse(selections) as Selection[]).map(({ bundle, name, config }) => {
        const find = (exported: unknown): Policy<unknown> => policiesIn(exported).find((each) => each.name === name)!;
        const twin: Chosen["twin"] = (watcher) => {
          const found = twinOf(bundle, watcher);
          return Array.isArray(found) ? found : find(found.exported);
        };
        const choice = { policy: find(bundles[bundle]), twin, value: config, reads: new Map() };
        revive(choice, [config]);
        return choice;
      });
    },
    run(text) {
      const batch: Batch = JSON.parse(text);
      const { checks } = batch;
      const results: Ran[] = [];
      running = 0;
      update(batch);
      for (; running * 3 < checks.length; running++) {
        const choice = chosen[checks[running * 3]!]!;
        const handle = checks[running * 3 + 1]!;
        if (checks[running * 3 + 2] === 0) choice.reads.set(handle, []);
        const list = choice.reads.get(handle)!;
        beginReads(list);
        const outcome = runCheck(choice, handle);
        const reads = endReads() ? list : null;
        results.push(outcome ? [reads, outcome] : [reads]);
      }
      return JSON.stringify(results);
    },
    running: () => running,
  };
}

/** A bundle's policies as JSON, each with the line and column of its check in the place of that function. */
export function describePolicies(exported: unknown): string {
  const described = policiesIn(exported).map((policy) => {
    // An instance of a class has its check from the prototype.
    const check: unknown = policy?.check;
    if (typeof check !== "function" || check.constructor.name.includes("Generator")) return policy;
    const { lineNumber = 0, columnNumber = 0 } = check as { lineNumber?: number; columnNumber?: number };
    return { ...policy, check: [lineNumber, columnNumber] };
  });
  return JSON.stringify(described, (name, value) => {
    const isLost = [RegExp, Set, Map, Function].some((kind) => value instanceof kind);
    if (isLost && name !== "check")
      throw new TypeError(
        `${name} is a ${value.constructor.name}, but a policy's config and other fields must be JSON`,
      );
    return value;
  });
}

function policiesIn(exported: unknown): Policy<unknown>[] {
  return exported === undefined ? [] : ([exported].flat(2) as Policy<unknown>[]);
}
