import { isSafeNumber } from "lossless-json";
import { Problem } from "./problem.ts";
import { BigNumber, isObject, NUMBER_MARK as MARK, mapMembers, type Value } from "./value.ts";

export const MAX_NESTING = 200;

const MARKED = new RegExp(`"${MARK}([^"]+)"`, "g");
const MAY_HOLD_BIG_NUMBER = /[:,[]\s*-?\d(?:[\d.]{15}|[\d.]*[eE][+-]?\d{3})/;
const STARTS_WITH_NUMBER = /^\s*-?\d/;
const QUOTE_OR_NUMBER = /"|(?<![\d.eE+-])-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?![\d.eE]|\s*:)/g;

/** Parses JSON from outside: big numbers keep their digits, nesting is limited, and errors quote no content. */
export function parseJson(text: string, maxNesting = MAX_NESTING): Value {
  checkNesting(text, maxNesting);
  const source = MAY_HOLD_BIG_NUMBER.test(text) || STARTS_WITH_NUMBER.test(text) ? markBigNumbers(text) : text;
  let value: Value;
  try {
    value = JSON.parse(source);
  } catch (error) {
    throw new Problem("invalid", describeSyntaxError(error as Error, source));
  }
  return source.length === text.length ? value : reviveNumbers(value);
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

function markBigNumbers(text: string): string {
  let [marked, from] = ["", 0];
  QUOTE_OR_NUMBER.lastIndex = 0;
  for (let match = QUOTE_OR_NUMBER.exec(text); match; match = QUOTE_OR_NUMBER.exec(text)) {
    const [token] = match;
    if (token === '"') QUOTE_OR_NUMBER.lastIndex = endOfString(text, match.index) + 1;
    else if (!isSafeNumber(token)) {
      marked += `${text.slice(from, match.index)}"${MARK}${token}"`;
      from = match.index + token.length;
    }
  }
  return marked + text.slice(from);
}

function reviveNumbers(value: Value): Value {
  if (typeof value === "string") return value.startsWith(MARK) ? new BigNumber(value.slice(MARK.length)) : value;
  if (Array.isArray(value)) return value.map(reviveNumbers);
  return isObject(value) ? mapMembers(value, reviveNumbers) : value;
}

/** Before parsing, which could run out of memory on brackets alone. Few texts even have enough of them. */
function checkNesting(text: string, limit: number): void {
  if (text.length <= limit || countUpTo(text, "{", limit) + countUpTo(text, "[", limit) <= limit) return;
  for (let [at, depth] = [0, 0]; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x22) at = endOfString(text, at);
    else if (code === 0x7d || code === 0x5d) depth--;
    else if ((code === 0x7b || code === 0x5b) && ++depth > limit) {
      throw new Problem("invalid", `values are nested more than ${limit} levels deep`);
    }
  }
}

function countUpTo(text: string, char: string, limit: number): number {
  let count = 0;
  for (let at = text.indexOf(char); at >= 0 && count <= limit; at = text.indexOf(char, at + 1)) count++;
  return count;
}

function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === 0x5c) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function describeSyntaxError({ message }: Error, text: string): string {
  if (text.trim() === "") return "it is empty";
  const position = Number(/at position (\d+)/.exec(message)?.[1] ?? -1);
  const cutOff = message.startsWith("Unexpected end") || position >= text.trimEnd().length;
  return cutOff ? "the JSON is cut off" : "it is not valid JSON";
}
