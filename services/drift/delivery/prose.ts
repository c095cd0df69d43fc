import { plural, printable } from "../../cli/text.ts";
import { headingOf, linesOf, remarkOf, titleOf } from "../report/wording.ts";
import type { FindingView } from "../schemas.ts";
import type { Message } from "./message.ts";

const MAX_FINDINGS = 50;
const MAX_LINES = 12;

/** A message for people, as plain text. */
export function proseOf(message: Message): { subject: string; paragraphs: string[] } {
  const { subject, lead, findings } = message.type === "drift.digest" ? digestOf(message) : changeOf(message);
  const paragraphs = [
    lead,
    ...findings.slice(0, MAX_FINDINGS).map(([label, finding]) => {
      const lines = linesOf(finding);
      const shown = lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES - 4), "…", ...lines.slice(-3)] : lines;
      return [`${label} ${titleOf(finding)}`, ...shown.map((line) => `    ${line}`)];
    }),
    findings.length > MAX_FINDINGS ? [`… and ${plural(findings.length - MAX_FINDINGS, "more finding")}`] : [],
  ];
  return {
    subject: printable(subject),
    paragraphs: paragraphs.filter((lines) => lines.length > 0).map((lines) => lines.map(printable).join("\n")),
  };
}

interface Outline {
  subject: string;
  lead: string[];
  findings: [label: string, FindingView][];
}

function changeOf(message: Message & { type: "drift.changed" }): Outline {
  const groups = (["opened", "changed", "closed"] as const).filter((group) => message[group].length > 0);
  const counts = groups.map((group) => `${message[group].length} ${group}`).join(", ");
  return {
    subject: `Drift in ${message.stack}: ${message.status}${counts && ` (${counts})`}`,
    lead: [remarkOf(message)],
    findings: groups.flatMap((group) =>
      message[group].map((finding): Outline["findings"][number] => [`[${group}]`, finding]),
    ),
  };
}

function digestOf(message: Message & { type: "drift.digest" }): Outline {
  const troubled = message.stacks.filter(({ status }) => status !== "clean");
  const openFirst = message.findings.toSorted((a, b) => Number(Boolean(a.ended)) - Number(Boolean(b.ended)));
  return {
    subject: `${headingOf(message)}: ${message.status}`,
    lead: [
      `${message.stacks.length - troubled.length} of ${plural(message.stacks.length, "stack")} clean`,
      ...troubled.map((each) => `${each.stack}: ${each.status} (${remarkOf(each)})`),
    ],
    findings: openFirst.map((finding) => [`[${finding.ended ? "ended" : "open"}] ${finding.stack}`, finding]),
  };
}
