import { Problem } from "../../model/problem.ts";
import type { Pinned } from "./events.ts";

type Config = Record<string, unknown>;

/** The settings that a policy has a default for. One that gives no defaults takes them all. */
export function settingsFor({ config, builtIn }: Pinned, settings: Config): string[] {
  const takesAll = !builtIn && Object.keys(config).length === 0;
  return Object.keys(settings).filter((name) => takesAll || Object.hasOwn(config, name));
}

export function configure(policy: Pinned, settings: Config): Pinned {
  const entries = settingsFor(policy, settings).map((name) => {
    const [standard, value] = [policy.config[name], asKindOf(policy.config[name], settings[name])];
    if (standard === undefined || standard === null || kindOf(value) === kindOf(standard)) return [name, value];
    throw new Problem("invalid", `the setting ${name} of ${policy.name} must be ${kindOf(standard)}`);
  });
  return { ...policy, config: { ...policy.config, ...Object.fromEntries(entries) } };
}

/** A command line has only text. The default says what it means: `1.10` can be a version, and `a,b` a list. */
function asKindOf(standard: unknown, value: unknown): unknown {
  if (typeof value !== "string" || typeof standard === "string") return value;
  if (Array.isArray(standard) && !value.trimStart().startsWith("[")) {
    return value === "" ? [] : value.split(",").map((item) => asKindOf(standard[0] ?? "", item.trim()));
  }
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

function kindOf(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  return typeof value === "string" ? "text" : typeof value === "object" ? "an object" : `a ${typeof value}`;
}
