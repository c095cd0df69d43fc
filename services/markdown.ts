import { printable } from "./cli/text.ts";

/** Text that stays text: it can start no markup, link, mention or table cell. */
export function markdownText(plain: string): string {
  return printable(plain).replace(/[\\`*[\]<>|&~#@]|\b_|_\b/g, "\\$&");
}

/** The first row is the header. */
export function markdownTable([header = [], ...rows]: string[][]): string {
  return [header, header.map(() => "---"), ...rows].map((row) => `| ${row.map(markdownText).join(" | ")} |`).join("\n");
}
