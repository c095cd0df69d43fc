import type { Path } from "./path.ts";
import { equal, isEmpty, isObject, member, type Value } from "./value.ts";

/** A value that differs. A side is undefined where it does not exist. */
export interface Difference {
  path: Path;
  before: Value | undefined;
  after: Value | undefined;
}

/** The differences between two values, down to their leaves. Lists are compared by position. */
export function diffValues(before: Value | undefined, after: Value | undefined): Difference[] {
  const found: Difference[] = [];
  const walk = (a: Value | undefined, b: Value | undefined, path: Path): void => {
    if (isEmpty(a) && isEmpty(b)) {
      if (path.length > 0 && !equal(a, b)) found.push({ path, before: a, after: b });
    } else if (bothAre(isObject, a, b)) {
      for (const name of new Set([...Object.keys(a ?? {}), ...Object.keys(b ?? {})])) {
        const [x, y] = [member(a, name), member(b, name)];
        if (!equal(x, y)) walk(x, y, [...path, name]);
      }
    } else if (bothAre(Array.isArray, a, b)) {
      const [x, y] = [(a ?? []) as Value[], (b ?? []) as Value[]];
      for (let i = 0; i < Math.max(x.length, y.length); i++) if (!equal(x[i], y[i])) walk(x[i], y[i], [...path, i]);
    } else if (!equal(a, b)) {
      found.push({ path, before: a, after: b });
    }
  };
  walk(before, after, []);
  return found;
}

/** A missing or null side takes the other's kind, so that `tags: null` to `{a: 1}` is a change of `tags.a`. */
function bothAre(isKind: (value: unknown) => boolean, a: Value | undefined, b: Value | undefined): boolean {
  return (isKind(a) || a === undefined || a === null) && (isKind(b) || b === undefined || b === null);
}
