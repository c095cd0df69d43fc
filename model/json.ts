import { isSafeNumber } from "lossless-json";
import { Problem } from "./problem.ts";
import { BigNumber, isObject, NUMBER_MARK as MARK, mapMembers, type Value } from "./value.ts";

export const MAX_NESTING = 200;

const MARKED = new RegExp(`"${MARK}([^"]+)"`, "g");
const MAY_HOLD_BIG_NUMBER = /(?:^|[:,[])\s*-?\d(?:[\d.]{15}|[\d.]*[eE][+-]?\d{3})/;
const STRING_OR_NUMBER =
  /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?!\d|\s*:)/g;

/** Parses JSON from outside: big numbers keep their digits, nesting is limited, and errors quote no content. */
export function parseJson(text: string, maxNesting = MAX_NESTING): Value {
  let marked = false;
  const source = !MAY_HOLD_BIG_NUMBER.test(text)
    ? text
    : text.replace(STRING_OR_NUMBER, (token) => {
        if (token[0] === '"' || isSafeNumber(token)) return token;
        marked = true;
        return `"${MARK}${token}"`;
      });
  let value: Value;
  try {
    value = JSON.parse(source);
  } catch (error) {
    throw new Problem("invalid", describeSyntaxError(error as Error, source));
  }
  checkNesting(value, maxNesting);
  return marked ? reviveNumbers(value) : value;
}

/** Prints JSON, with big numbers as their digits. */
export function stringifyJson(value: unknown, indent?: number): string {
  const text = JSON.stringify(value, undefined, indent);
  return text.includes(MARK) ? text.replace(MARKED, "$1") : text;
}

/** The same text for equal values, whatever the order of their members. */
export function canonicalJson(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (!isObject(value)) return stringifyJson(value);
  const members = Object.keys(value).sort();
  return `{${members.map((name) => `${JSON.stringify(name)}:${canonicalJson(value[name]!)}`).join(",")}}`;
}

function reviveNumbers(value: Value): Value {
  if (typeof value === "string") return value.startsWith(MARK) ? new BigNumber(value.slice(MARK.length)) : value;
  if (Array.isArray(value)) return value.map(reviveNumbers);
  return isObject(value) ? mapMembers(value, reviveNumbers) : value;
}

function checkNesting(value: Value, levelsLeft: number): void {
  if (typeof value !== "object" || value === null) return;
  if (levelsLeft === 0) throw new Problem("invalid", `values are nested more than ${MAX_NESTING} levels deep`);
  for (const item of Array.isArray(value) ? value : Object.values(value)) checkNesting(item, levelsLeft - 1);
}

function describeSyntaxError({ message }: Error, text: string): string {
  if (text.trim() === "") return "it is empty";
  const position = Number(/at position (\d+)/.exec(message)?.[1] ?? -1);
  const cutOff = message.startsWith("Unexpected end") || position >= text.trimEnd().length;
  return cutOff ? "the JSON is cut off" : "it is not valid JSON";
}
