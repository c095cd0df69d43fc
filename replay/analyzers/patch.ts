import { equal, isObject, type Value } from "../../model/value.ts";
import type { PatchStep } from "./analyzer.ts";

/** Past this, a store takes less time over a whole new document. */
const MAX_STEPS = 400;

/** The JSON Patch between two documents that share the list items which did not change. */
export function patchBetween(before: Value | undefined, after: Value): PatchStep[] {
  const steps: PatchStep[] = [];

  const compare = (old: Value | undefined, value: Value, path: string): void => {
    if (old === value) return;
    if (isListOfObjects(old) && isListOfObjects(value)) compareLists(old, value, path);
    else if (isObject(old) && isObject(value) && hasSamePlainNames(old, value)) {
      for (const name in value) compare(old[name], value[name]!, `${path}/${name}`);
    } else if (!equal(old, value)) steps.push({ op: "replace", path, value });
  };

  const compareLists = (old: Value[], list: Value[], path: string): void => {
    const [had, stays] = [new Set(old), new Set(list)];
    for (let [from, to] = [0, 0]; from < old.length || to < list.length; ) {
      const isGone = from < old.length && (!stays.has(old[from]!) || to === list.length);
      if (old[from] === list[to]) [from, to] = [from + 1, to + 1];
      else if (isGone && to < list.length && !had.has(list[to]!)) compare(old[from++], list[to]!, `${path}/${to++}`);
      else if (isGone) {
        steps.push({ op: "remove", path: `${path}/${to}` });
        from++;
      } else {
        // An item that came from further on is removed when its old place is reached.
        stays.delete(list[to]!);
        steps.push({ op: "add", path: `${path}/${to}`, value: list[to++]! });
      }
    }
  };

  compare(before, after, "");
  return steps.length > MAX_STEPS ? [{ op: "replace", path: "", value: after }] : steps;
}

function isListOfObjects(value: Value | undefined): value is Value[] {
  return Array.isArray(value) && value.every(isObject);
}

/** Other names would need escapes, which stores read in different ways. */
function hasSamePlainNames(a: object, b: object): boolean {
  const names = Object.keys(a);
  return names.length === Object.keys(b).length && names.every((name) => Object.hasOwn(b, name) && /^\w+$/.test(name));
}
