import { ANY, type Path, type PathPattern } from "../path.ts";
import type { RawResource } from "../resource.ts";
import { isEmpty, isObject, Secret, Unknown, type Value } from "../value.ts";
import { embeddedSecrets, isSecretName, isSecretText, WELL_KNOWN } from "./rules.ts";

/** Why a value is hidden where it stands. */
export type Cause = "mark" | "name" | "form";

export interface Visitor {
  /** Gives what stands in for a hidden value. `path` is reused between calls. */
  hidden(value: Value, cause: Cause, path: Path): Value;
  /** Gives what stands in for any other text. */
  text?(text: string): Value;
  /** Gives what stands in for a member's name, since a map can be keyed by a secret. */
  name?(name: string): string;
}

export function marksOf({ type, sensitive }: Pick<RawResource, "type" | "sensitive">): PathPattern[] {
  return Object.hasOwn(WELL_KNOWN, type) ? [...sensitive, ...WELL_KNOWN[type]!.map((name) => [name])] : sensitive;
}

/**
 * The one walk that decides what is "hidden here": what `marks` name, and what its name or form gives away.
 * `root` lies at `start`, which `marks` include. Whatever the visitor leaves alone is shared, not copied.
 */
export function replaceHidden(root: Value, marks: readonly PathPattern[], visitor: Visitor, start: Path = []): Value {
  const path = [...start];

  const step = (value: Value, key: string | number, outer: readonly PathPattern[], named: boolean): Value => {
    if (value === null || value === "") return value;
    const depth = path.push(key);
    const result = walk(value, outer.length === 0 ? outer : outer.filter((mark) => admits(mark, depth, key)), named);
    path.pop();
    return result;
  };

  const walk = (value: Value, live: readonly PathPattern[], named: boolean): Value => {
    if (value instanceof Unknown || value instanceof Secret) return value;
    if (live.length > 0 && path.length > 0 && live.some((mark) => mark.length <= path.length)) {
      return isEmpty(value) ? value : visitor.hidden(value, "mark", path);
    }
    if (typeof value === "string") {
      if (named && isSecretText(value)) return visitor.hidden(value, "name", path);
      if (secretsWithin(value).length > 0) return visitor.hidden(value, "form", path);
      return visitor.text ? visitor.text(value) : value;
    }
    if (Array.isArray(value)) {
      const items = value.map((item, index) => step(item, index, live, named));
      return items.some((item, index) => item !== value[index]) ? items : value;
    }
    if (!isObject(value)) return value;
    // Environment variables come as `{name: "DB_PASSWORD", value: "…"}`.
    const label = "value" in value ? (value.name ?? value.key) : undefined;
    let replaced: Map<string, [string, Value]> | undefined;
    for (const name in value) {
      const old = value[name]!;
      const next = step(old, name, live, isSecretName(name === "value" && typeof label === "string" ? label : name));
      // Top-level names come from the provider's schema.
      const shown = visitor.name && path.length > 0 ? visitor.name(name) : name;
      if (next === old && shown === name) continue;
      replaced ??= new Map();
      replaced.set(name, [shown, next]);
    }
    return replaced ? Object.fromEntries(Object.entries(value).map((old) => replaced.get(old[0]) ?? old)) : value;
  };

  const last = start.at(-1);
  const live = marks.filter((mark) => start.every((key, index) => admits(mark, index + 1, key)));
  return walk(root, live, typeof last === "string" && isSecretName(last));
}

function admits(mark: PathPattern, depth: number, key: string | number): boolean {
  return mark.length < depth || mark[depth - 1] === key || mark[depth - 1] === ANY;
}

const JSON_WITH_SECRET_NAME = /(?:pass|password|passwd|pwd|secret|token|key|credentials?|string)"/i;

/** The secrets that a longer text gives away by their form, or by their names if the text is JSON. */
export function secretsWithin(text: string): string[] {
  const found = embeddedSecrets(text);
  if ((text[0] !== "{" && text[0] !== "[") || !JSON_WITH_SECRET_NAME.test(text)) return found;
  try {
    replaceHidden(JSON.parse(text), [], {
      hidden(value, cause) {
        if (cause === "name") found.push(value as string);
        return value;
      },
    });
  } catch {
    // Not JSON after all, so it has no names to go by.
  }
  return found;
}
