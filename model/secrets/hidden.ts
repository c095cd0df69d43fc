import { append } from "../groups.ts";
import { ANY, type Path, type PathPattern } from "../path.ts";
import type { RawResource } from "../resource.ts";
import { type Attributes, isEmpty, isObject, Secret, Unknown, type Value } from "../value.ts";
import { embeddedSecrets, isSecretName, isSecretText, WELL_KNOWN } from "./rules.ts";

/** Why a value is hidden where it stands. */
export type Cause = "mark" | "name" | "form";

export interface Visitor {
  /** Gives what stands in for a hidden value. `path` is reused between calls. `name` is its own, or the label beside it. */
  hidden(value: Value, cause: Cause, path: Path, name: string): Value;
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

  const step = (value: Value, key: string | number, live: readonly PathPattern[], name: string): Value => {
    if (value === null || value === "") return value;
    path.push(key);
    const result = walk(value, live, name);
    path.pop();
    return result;
  };

  const walk = (value: Value, live: readonly PathPattern[], name: string): Value => {
    if (value instanceof Unknown || value instanceof Secret) return value;
    if (live.length > 0 && path.length > 0 && live.some((mark) => mark.length <= path.length)) {
      return isEmpty(value) ? value : visitor.hidden(value, "mark", path, name);
    }
    if (typeof value === "string") {
      if (isSecretName(name) && isSecretText(value)) return visitor.hidden(value, "name", path, name);
      if (secretsWithin(value).length > 0) return visitor.hidden(value, "form", path, name);
      return visitor.text ? visitor.text(value) : value;
    }
    if (Array.isArray(value)) {
      const marksAt = marksByStep(live, path.length);
      const items = value.map((item, index) => step(item, index, marksAt(index), name));
      return items.some((item, index) => item !== value[index]) ? items : value;
    }
    return isObject(value) ? walkMembers(value, live) : value;
  };

  const walkMembers = (object: Attributes, live: readonly PathPattern[]): Value => {
    const isNested = path.length > 0;
    const isManifest = isNested && object.kind === "Secret";
    const marksAt = marksByStep(
      isManifest ? [...live, ...MANIFEST_DATA.map((key) => [...path, key])] : live,
      path.length,
    );
    let replaced: Map<string, [string, Value]> | undefined;
    for (const key in object) {
      const old = object[key]!;
      const next = step(old, key, marksAt(key), isNested && isReference(object, key) ? "" : nameOf(object, key));
      // Top-level names come from the provider's schema.
      const shown = visitor.name && isNested ? visitor.name(key) : key;
      if (next === old && shown === key) continue;
      replaced ??= new Map();
      replaced.set(key, [shown, next]);
    }
    return replaced ? Object.fromEntries(Object.entries(object).map((old) => replaced.get(old[0]) ?? old)) : object;
  };

  const live = start.reduce((outer, key, depth) => marksByStep(outer, depth)(key), marks);
  return walk(root, live, String(start.at(-1) ?? ""));
}

/** Where a Kubernetes manifest of a Secret keeps it. */
const MANIFEST_DATA = ["data", "stringData"];
const NO_MARKS: readonly PathPattern[] = [];
const unmarked = (): readonly PathPattern[] => NO_MARKS;

/** The marks that go on through each step at a depth. They are grouped, since a map can have a mark for every key. */
function marksByStep(marks: readonly PathPattern[], depth: number): (key: string | number) => readonly PathPattern[] {
  if (marks.length === 0) return unmarked;
  const byStep = new Map<PathPattern[number], PathPattern[]>();
  for (const mark of marks) {
    const step = mark[depth] ?? ANY;
    append(byStep, step, mark);
  }
  const everywhere = byStep.get(ANY) ?? NO_MARKS;
  return (key) => byStep.get(key)?.concat(everywhere) ?? everywhere;
}

/** The name that a member is judged by. */
function nameOf(object: Attributes, key: string): string {
  // Environment variables come as `{name: "DB_PASSWORD", value: "…"}`.
  const label = key === "value" ? (object.name ?? object.key) : undefined;
  return typeof label === "string" ? label : key;
}

/** Google's block `{secret: "db-password", version: "latest"}` only says where a secret is kept. */
function isReference(block: Attributes, key: string): boolean {
  return key === "secret" && ["version", "versions", "items"].some((other) => other in block);
}

const STARTS_LIKE_JSON = /^\s*[{[]/;
const JSON_WITH_SECRET_NAME = /(?:pass|password|passwd|pwd|secret|token|key|credentials?|string)"/i;

/** The secrets that a longer text gives away by their form, or by their names if the text is JSON. */
export function secretsWithin(text: string): string[] {
  const found = embeddedSecrets(text);
  if (!STARTS_LIKE_JSON.test(text) || !JSON_WITH_SECRET_NAME.test(text)) return found;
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
