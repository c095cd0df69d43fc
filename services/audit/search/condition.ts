import { parseJson } from "../../../model/json.ts";
import { ANY, type Path, type PathPattern, parsePattern } from "../../../model/path.ts";
import { Problem } from "../../../model/problem.ts";
import { isEmpty, isObject, type Value } from "../../../model/value.ts";

/** Holds for a resource that has any of the values under any of the paths. */
export interface Condition {
  patterns: PathPattern[];
  values: Value[];
}

export interface ConditionText {
  /** `PATH=VALUE`. */
  where?: string[] | undefined;
  /** `NAME=VALUE`. */
  tag?: string[] | undefined;
  id?: string | undefined;
  /** At any path. */
  value?: string | undefined;
}

const MAX_CONDITIONS = 20;
const TAG_MAPS = [
  ["tags"],
  ["tags_all"],
  ["tagsAll"],
  ["labels"],
  ["effective_labels"],
  ["effectiveLabels"],
  ["metadata", "labels"],
];
const WHERE = /^((?:[^="]|"(?:[^"\\]|\\.)*")*)=(.*)$/s;

export function parseConditions({ where = [], tag = [], id, value }: ConditionText): Condition[] {
  if (where.length + tag.length > MAX_CONDITIONS)
    throw new Problem("invalid", `give at most ${MAX_CONDITIONS} conditions`);
  return [
    ...(id === undefined ? [] : [identifiedBy(readValues(id))]),
    ...(value === undefined ? [] : [anywhere(readValues(value))]),
    ...where.map(parseWhere),
    ...tag.map(parseTag),
  ];
}

export function identifiedBy(values: Value[]): Condition {
  return { patterns: [["id"], ["arn"]], values };
}

export function anywhere(values: Value[]): Condition {
  return { patterns: [[ANY]], values };
}

/** Like `isWithin`, but for a pattern that a person typed: list positions can be left out, or written as `.0`. */
export function isNamedBy(path: Path, pattern: PathPattern): boolean {
  let depth = 0;
  return pattern.every((step) => {
    const fits = (): boolean => depth < path.length && (step === ANY || String(step) === String(path[depth]));
    while (!fits() && typeof step === "string" && typeof path[depth] === "number") depth++;
    return fits() && ++depth > 0;
  });
}

function parseWhere(text: string): Condition {
  const [, path = "", value = ""] = WHERE.exec(text) ?? [];
  if (path.trim() === "") throw new Problem("invalid", "write a condition as PATH=VALUE, like tags.Env=prod");
  if (/[!<>~]$/.test(path) || value.startsWith("=")) {
    throw new Problem(
      "invalid",
      'a condition can only test for equality, as PATH=VALUE; quote a value that starts with "="',
    );
  }
  return { patterns: [parsePattern(path.trim())], values: readValues(value) };
}

function parseTag(text: string): Condition {
  const at = text.indexOf("=");
  if (at < 1) throw new Problem("invalid", "write a tag as NAME=VALUE, like Env=prod");
  const name = text.slice(0, at).trim();
  return { patterns: TAG_MAPS.map((map) => [...map, name]), values: readValues(text.slice(at + 1)) };
}

/** What a typed value can mean. `22` is a number or text, and `"22"` only text. */
function readValues(text: string): Value[] {
  let parsed: Value;
  try {
    parsed = parseJson(text);
  } catch {
    return [...new Set([text, text.trim()])];
  }
  const isLeaf = isEmpty(parsed) || !(Array.isArray(parsed) || isObject(parsed));
  return [...new Set([text, text.trim(), ...(isLeaf ? [parsed] : [])])];
}
