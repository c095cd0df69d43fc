import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe } from "vitest";
import { PLUGINS, toolEnv } from "./lab.ts";

export const SAMPLES = join(import.meta.dirname, "../../shared/samples");

/** The path of a program, or of a provider's folder when the name is `provider:NAME`. */
export function findTool(name) {
  const candidates = name.startsWith("provider:")
    ? [join(PLUGINS, "registry.terraform.io/hashicorp", name.slice("provider:".length))]
    : toolEnv.PATH.split(delimiter).map((folder) => join(folder, name));
  return candidates.find((path) => existsSync(path));
}

/** A suite that needs real tools. Without them it fails in CI, and elsewhere it skips and says so. */
export function describeWith(tools, title, body) {
  const missing = tools.filter((tool) => !findTool(tool)).join(", ");
  if (!missing) return describe(title, body);
  if (process.env.CI) throw new Error(`"${title}" needs ${missing}: run scripts/lab.sh`);
  console.warn(`Skipping "${title}": it needs ${missing}. Run scripts/lab.sh to install.`);
  return describe.skip(title, body);
}

/** A suite that reads the public samples, which are not part of the repository. */
export function describeWithSamples(title, body) {
  if (existsSync(SAMPLES)) return describe(title, body);
  console.warn(`Skipping "${title}": the public samples are not at ${SAMPLES}.`);
  return describe.skip(title, body);
}
