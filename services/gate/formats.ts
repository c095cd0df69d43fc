import { markdownTable, markdownText } from "../markdown.ts";
import { formatFindings } from "../policies/formats.ts";
import type { Format } from "../policies/schemas.ts";
import type { GateResult } from "./schemas.ts";
import { changesOf, inOrder, notesOf, outcomeOf, rowOf } from "./text.ts";

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_TABLE_CHARACTERS = 50_000;
const MAX_NOTE_CHARACTERS = 10_000;

export function formatGate(format: Format, result: GateResult): string {
  if (format === "markdown") return comment(result);
  if (!result.errored) return formatFindings(format, result);
  // These formats hold only findings, and a plan that stopped early must not look clean.
  const facts = { severity: "high", level: "mandatory" } as const;
  const finding = { ...facts, policy: "plan", address: "", message: outcomeOf(result), chain: [], introduced: true };
  return formatFindings(format, {
    policies: [...result.policies, { ...facts, name: "plan", hash: "", matched: 1, notes: [] }],
    findings: [...result.findings, { ...finding, verdict: "error" }],
  });
}

/** For a pull request: the outcome, then the findings that matter most. */
function comment(result: GateResult): string {
  const findings = inOrder(result).map(rowOf);
  const notes = notesOf(result).map((note) => `- ${markdownText(note)}`);
  const rows = firstWithin(MAX_TABLE_CHARACTERS, findings, (row) => markdownText(row.join(" | ")));
  const shown = firstWithin(MAX_NOTE_CHARACTERS, notes, (note) => note);
  const left = findings.length - rows.length + notes.length - shown.length;
  const parts = [
    `### statetape: ${outcomeOf(result)}`,
    `Plan: ${changesOf(result)}.`,
    rows.length > 0 && markdownTable([["Verdict", "Standing", "Policy", "Resource", "Why"], ...rows]),
    shown.join("\n"),
    left > 0 && `… and ${left} more. \`statetape check\` lists them all.`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

function firstWithin<T>(limit: number, items: T[], textOf: (item: T) => string): T[] {
  let size = 0;
  return items.filter((item) => {
    size += textOf(item).length + 5;
    return size <= limit;
  });
}
