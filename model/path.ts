import { Problem } from "./problem.ts";
import { isObject, member, type Value } from "./value.ts";

/** The way to a value inside a resource's attributes: member names and list positions. */
export type Path = readonly (string | number)[];

/** Stands for any one step in a pattern: `ingress[*].from_port`, `tags.*`. */
export const ANY = Symbol("any step");
export type PathPattern = readonly (string | number | typeof ANY)[];

const PLAIN_NAME = /^[^\s.[\]"*\\]+$/;
const STEP = /(?:^|\.)([^.[\]"]+)|\[(\d+|\*|"(?:[^"\\]|\\.)*")\]/y;

/** Reads `tags.Name`, `ingress[0].from_port`, or `tags["a.b"]` where a name needs quotes. */
export function formatPath(path: PathPattern): string {
  let text = "";
  for (const step of path) {
    if (step === ANY) text += "[*]";
    else if (typeof step === "number") text += `[${step}]`;
    else if (PLAIN_NAME.test(step)) text += text === "" ? step : `.${step}`;
    else text += `[${JSON.stringify(step)}]`;
  }
  return text;
}

export function parsePattern(text: string): PathPattern {
  const steps: (string | number | typeof ANY)[] = [];
  for (STEP.lastIndex = 0; STEP.lastIndex < text.length; ) {
    const [, name, index] = STEP.exec(text) ?? badPath(text);
    if ((name ?? index) === "*") steps.push(ANY);
    else steps.push(name ?? parseIndex(index!, text));
  }
  return steps;
}

export function parsePath(text: string): Path {
  const steps = parsePattern(text);
  if (steps.includes(ANY)) throw new Problem("invalid", `the path ${text} must name one value, without *`);
  return steps as Path;
}

/** Whether `path` is a value that `pattern` names, or lies inside one. */
export function isWithin(path: Path, pattern: PathPattern): boolean {
  return pattern.length <= path.length && pattern.every((step, i) => step === ANY || step === path[i]);
}

/** Names in alphabetical order and positions in theirs, so that the order of a file's members does not show. */
export function comparePaths(a: Path, b: Path): number {
  const at = a.findIndex((step, i) => step !== b[i]);
  if (at < 0 || at === b.length) return a.length - b.length;
  return a[at]! < b[at]! ? -1 : 1;
}

export function valueAt(root: Value | undefined, path: Path): Value | undefined {
  let value = root;
  for (const step of path) {
    value = typeof step === "string" ? member(value, step) : Array.isArray(value) ? value[step] : undefined;
  }
  return value;
}

/** Visits each scalar and each empty collection. `path` is reused between calls: copy it to keep it. */
export function eachLeaf(root: Value, visit: (value: Value, path: Path) => void, start: Path = []): void {
  const path = [...start];
  const walk = (value: Value): void => {
    const steps = Array.isArray(value) ? [...value.keys()] : isObject(value) ? Object.keys(value) : [];
    if (steps.length === 0 && path.length > 0) visit(value, path);
    for (const step of steps) {
      path.push(step);
      walk((value as Record<string | number, Value>)[step]!);
      path.pop();
    }
  };
  walk(root);
}

function parseIndex(index: string, text: string): string | number {
  try {
    return JSON.parse(index);
  } catch {
    return badPath(text);
  }
}

function badPath(text: string): never {
  throw new Problem("invalid", `${text} is not a path; write one like tags.Name, ingress[0].from_port or tags["a.b"]`);
}
