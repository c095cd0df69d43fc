import { stringifyJson } from "../../../model/json.ts";
import { formatCsv } from "../../csv.ts";
import { markdownTable, markdownText } from "../../markdown.ts";
import type { Report, ReportFormat } from "../schemas.ts";
import { reportAsHtml } from "./html.ts";
import { headingOf, linesOf, remarkOf, sectionsOf, stackTable, storyOf, titleOf } from "./wording.ts";

export const RENDERERS: Record<ReportFormat, { type: string; render(report: Report): string }> = {
  json: { type: "application/json", render: (report) => `${stringifyJson(report)}\n` },
  html: { type: "text/html; charset=utf-8", render: reportAsHtml },
  markdown: { type: "text/markdown; charset=utf-8", render: reportAsMarkdown },
  csv: { type: "text/csv; charset=utf-8", render: reportAsCsv },
};

function reportAsMarkdown(report: Report): string {
  const sections = sectionsOf(report).flatMap(([title, findings]) => [
    `## ${title}`,
    ...findings.flatMap((finding) => [
      `### ${markdownText(`${finding.stack} · ${titleOf(finding)}`)}`,
      linesOf(finding)
        .map((line) => `- ${markdownText(line)}`)
        .join("\n"),
    ]),
  ]);
  return `${[`# ${markdownText(headingOf(report))}`, markdownTable(stackTable(report)), ...sections].join("\n\n")}\n`;
}

/** One row for each differing attribute, and one for each stack whose status is unknown. */
function reportAsCsv({ findings, stacks }: Report): string {
  const header =
    "stack address kind severity path before after last_clean first_seen last_seen outcome ended deployment actor notes".split(
      " ",
    );
  const rows = findings.flatMap((finding) => {
    const { stack, address, kind, severity, attributes, lastClean, firstSeen, lastSeen, ended } = finding;
    const rest = [lastClean, firstSeen, lastSeen, ended?.how ?? "open", ended?.time, ended?.deployment, ended?.actor];
    const changes =
      attributes.length > 0 ? attributes.map(({ path, before, after }) => [path, before, after]) : [["", "", ""]];
    return changes.map((change) => [stack, address, kind, severity, ...change, ...rest, storyOf(finding).join("; ")]);
  });
  const unknown = stacks
    .filter(({ status }) => status === "unknown")
    .map((each) =>
      header.map((column) => ({ stack: each.stack, kind: "unknown", notes: remarkOf(each) })[column as "stack"]),
    );
  return formatCsv([header, ...rows, ...unknown]);
}
