// The text of a tool's file: one JSON object, or a stream of them.
import { constants, isUtf8 } from "node:buffer";
import { parseJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import type { Attributes, Value } from "../../model/value.ts";

const START_BYTES = 2048;
/** An object that `jq` has spread over lines, or else one line. */
const MESSAGE = /\{\r?\n.*?\n\}|\S[^\n]*/gs;
const utf8 = new TextDecoder();

/** Enough of a file to tell what it is. */
export function startOf(bytes: Uint8Array): string {
  return utf8.decode(bytes.subarray(0, START_BYTES));
}

/** Names the usual ways in which a file is not the JSON that a tool printed. */
export function checkJsonText(bytes: Uint8Array): void {
  const start = startOf(bytes);
  if (start.startsWith("PK")) throw new Problem("invalid", "it is a saved plan, not JSON; use `show -json PLANFILE`");
  if (!isUtf8(bytes)) {
    throw new Problem("invalid", "it is not in UTF-8; in PowerShell, use `| Out-File -Encoding utf8` in place of `>`");
  }
  if (!/^\s*(?:\{|$)/.test(start)) {
    throw new Problem("invalid", "it does not start with a JSON object; it must hold the tool's output alone");
  }
}

export function textOf(bytes: Uint8Array): string {
  if (bytes.length > constants.MAX_STRING_LENGTH) {
    const megabytes = Math.floor(constants.MAX_STRING_LENGTH / 1e6);
    throw new Problem("too-large", `it is larger than the limit of ${megabytes} MB for a plan or stream`);
  }
  return utf8.decode(bytes);
}

export function parseDocument(bytes: Uint8Array): Attributes {
  checkJsonText(bytes);
  return parseJson(textOf(bytes)) as Attributes;
}

/** Gives each message of a stream to `read`, and puts its line in front of any problem. */
export function eachMessage(bytes: Uint8Array, read: (message: Value) => void): void {
  const text = textOf(bytes);
  for (const { 0: message, index } of text.matchAll(MESSAGE)) {
    try {
      read(parseJson(message));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      throw new Problem(error.kind, `line ${text.slice(0, index).split("\n").length}: ${error.message}`);
    }
  }
}
