// A tool's own document is shown with a stand-in for each secret. Text stays text, so that its shape is the tool's.
import { ANY, type Path, type PathPattern } from "../../model/path.ts";
import type { Redactor } from "../../model/secrets/redactor.ts";
import { type Attributes, isObject, Secret, type Value } from "../../model/value.ts";

const TYPE_NAMES = new Set<Value>(["string", "number", "bool", "dynamic"]);

/** The same object if it has no secret. */
export function disguise(redactor: Redactor, part: Attributes, marks: readonly PathPattern[] = []): Attributes {
  const restore = (original: Value, shown: Value, inType: boolean): Value => {
    // The type of an object names its members, so `password: "string"` there only looks like a secret.
    if (shown === original || (inType && TYPE_NAMES.has(original))) return original;
    if (shown instanceof Secret) return typeof original === "string" ? `(secret ${shown.digest})` : shown;
    const pairs = pairUp(original, shown);
    if (Array.isArray(shown)) return pairs.map((pair) => restore(pair.original, pair.shown, inType));
    const isType = (pair: Pair): boolean => inType || (pair.step === "type" && Array.isArray(pair.shown));
    return Object.fromEntries(pairs.map((pair) => [pair.shownAs, restore(pair.original, pair.shown, isType(pair))]));
  };
  return restore(part, redactor.value(part, marks), false) as Attributes;
}

/** Whether the JSON of a disguised document had a secret. */
export function hasStandIn(json: string): boolean {
  return json.includes("(secret ") || json.includes('"$secret"');
}

/** Where `shown` hides what `original` has. */
export function hiddenPaths(original: Value, shown: Value): Path[] {
  if (shown === original) return [];
  if (shown instanceof Secret) return [[]];
  return pairUp(original, shown).flatMap((pair) =>
    hiddenPaths(pair.original, pair.shown).map((path) => [pair.step, ...path]),
  );
}

/** The marks of some attributes, for the document in which they lie at `prefix`. */
export function under(prefix: PathPattern, marks: readonly PathPattern[]): PathPattern[] {
  return marks.map((mark) => [...prefix, ...(mark.length > 0 ? mark : ([ANY] as const))]);
}

interface Pair {
  step: string | number;
  /** Differs from `step` where a map is keyed by a secret. */
  shownAs: string | number;
  original: Value;
  shown: Value;
}

function pairUp(original: Value, shown: Value): Pair[] {
  if (!isObject(original)) {
    return (shown as Value[]).map((item, step) => ({
      step,
      shownAs: step,
      original: (original as Value[])[step]!,
      shown: item,
    }));
  }
  const renamed = Object.keys(original).filter((name) => !Object.hasOwn(shown as Attributes, name));
  return Object.entries(shown as Attributes).map(([shownAs, item]) => {
    const step = Object.hasOwn(original, shownAs) ? shownAs : renamed.shift()!;
    return { step, shownAs, original: original[step]!, shown: item };
  });
}
