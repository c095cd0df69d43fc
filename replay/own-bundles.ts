// The parts of statetape that run in the sandbox. They are bundled when it is built, so that no command waits for that.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Bundle } from "./bundle.ts";

export const OWN_BUNDLES = {
  runtime: "replay/guest/main.ts",
  "built-in": "replay/builtin/index.ts",
  "policy-api": "replay/policy.entry.ts",
};

/** This module and the built chunks both lie one folder below the package's root. */
export function ownBundleFile(name: string): string {
  return join(import.meta.dirname, `../dist/${name}.bundle.json`);
}

export function ownBundle(name: keyof typeof OWN_BUNDLES): Bundle {
  return JSON.parse(readFileSync(ownBundleFile(name), "utf8"));
}
