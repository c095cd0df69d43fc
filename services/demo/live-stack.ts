// The demo's live stack: a program and a custom provider whose "cloud" is a JSON file beside them.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Core } from "../core.ts";

export const LIVE_STACK = "demo-live";

export function livePath(core: Core, name: "flags.ts" | "flags.json"): string {
  return join(core.folder, "demo", name);
}

export function demoProgram(core: Core, stack: string): string | undefined {
  const file = livePath(core, "flags.ts");
  return stack === LIVE_STACK && existsSync(file) ? file : undefined;
}
