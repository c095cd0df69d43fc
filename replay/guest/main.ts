// The first code that runs in a new sandbox. Its default export is all that the host calls.
import { WATCHER } from "../protocol.ts";
import { forbidImpurity } from "./purity.ts";
import { createRuntime, describePolicies } from "./runtime.ts";

const bundles: unknown[] = [];
const twins: unknown[] = [];
let twinCode: (bundle: number) => string;
const ignore = (): void => {};

forbidImpurity();
// Libraries make unique keys as they load. They get one that is always the same; checks get none.
const { random } = Math;
const constant = (): number => 0.123456789;
Math.random = constant;
const runtime = createRuntime(bundles, (bundle, watcher) => {
  Math.random = constant;
  twins[bundle] ??= defaultOf(new Function(WATCHER, twinCode(bundle))(watcher));
  Math.random = random;
  return { exported: twins[bundle] };
});
// A line left over from debugging in a unit test is no reason to fail.
Object.assign(globalThis, { console: { log: ignore, debug: ignore, info: ignore, warn: ignore, error: ignore } });
// Otherwise one large number would make `JSON.stringify(attributes)` throw.
Object.assign(BigInt.prototype, {
  toJSON(this: bigint): string {
    return this.toString();
  },
});

export default {
  ...runtime,
  start(selections: string, ask: (query: string) => string, askForTwin: typeof twinCode): void {
    twinCode = askForTwin;
    Math.random = random;
    runtime.start(selections, ask);
  },
  load(module: Module): string {
    bundles.push(defaultOf(module));
    return describePolicies(bundles.at(-1));
  },
};

type Module = { __esModule?: boolean; default?: unknown } | undefined;

/** A CommonJS file's exports are its default. */
function defaultOf(module: Module): unknown {
  return module?.__esModule || module?.default ? module.default : module;
}
