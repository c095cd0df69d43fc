// Text for terminals. Names and values come from users' files, so none may carry a control sequence through.
import { eastAsianWidth } from "get-east-asian-width";
import { stringifyJson } from "../../model/json.ts";

const MAX_VALUE = 160;

export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export type Cell = string | number | undefined;

function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return [...text.replace(/\p{Mn}|\p{Cf}/gu, "")].reduce((sum, char) => sum + eastAsianWidth(char.codePointAt(0)!), 0);
}

/** Lines with aligned columns. */
export function table(rows: Cell[][], indent = ""): string[] {
  const cells = rows.map((row) => row.map((cell) => printable(String(cell ?? ""))));
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  return cells.map((row) =>
    (indent + row.map((cell, column) => cell + " ".repeat(widths[column]! - widthOf(cell))).join("  ")).trimEnd(),
  );
}

/** A value from the API, on one line. */
export function showValue(value: unknown): string {
  const text = stringifyJson(value ?? null)
    .replace(/\{"\$secret":"(\w{6})\w*"\}/g, "(secret $1)")
    .replaceAll('{"$unknown":true}', "(known after apply)");
  return printable(text.length > MAX_VALUE ? `${text.slice(0, MAX_VALUE - 1)}…` : text);
}

export function showTime(time: string | undefined): string {
  return time === undefined ? "" : `${time.slice(0, 10)} ${time.slice(11, 19)}Z`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}
