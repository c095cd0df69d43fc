import { changeOf, headingOf, remarkOf, sectionsOf, stackTable, storyOf, titleOf } from "../drift/report/wording.ts";
import type { CheckSeries, FindingView, MutedView, Report, Result, RuleView, Summary } from "../drift/schemas.ts";
import { plural, printable, showTime, table } from "./text.ts";

const MAX_UNCHECKED_NAMES = 5;
const INDENT = "    ";

export function showResult(result: Result, { muted }: { muted?: boolean | undefined } = {}): string[] {
  const { stack, status, time, findings } = result;
  const hint =
    result.muted.length > 0 ? [`${plural(result.muted.length, "difference")} muted; --muted lists them.`] : [];
  return paragraphs([
    [printable(`${stack}: ${status}${time ? ` at ${showTime(time)}` : ""} (${remarkOf(result)})`)],
    ...findings.map((finding) => showFinding(finding)),
    showUnchecked(result),
    muted ? showMuted(result.muted) : hint,
  ]);
}

function showFinding(finding: FindingView, prefix = ""): string[] {
  return [
    printable(prefix + titleOf(finding)),
    ...table(
      finding.attributes.map((each) => [each.path, changeOf(each)]),
      INDENT,
    ),
    ...storyOf(finding).map((line) => INDENT + printable(line)),
  ];
}

function showUnchecked({ unchecked }: Result): string[] {
  return [...new Set(unchecked.map(({ reason }) => reason))].flatMap((reason) => {
    const addresses = unchecked.filter((each) => each.reason === reason).map(({ address }) => address);
    const rest = addresses.length - MAX_UNCHECKED_NAMES;
    const shown = [...addresses.slice(0, MAX_UNCHECKED_NAMES), ...(rest > 0 ? [`and ${rest} more`] : [])];
    return [`Unchecked: ${reason}`, ...shown.map((line) => INDENT + line)].map(printable);
  });
}

function showMuted(muted: MutedView[]): string[] {
  const rows = muted.map((each) => {
    const why = each.reason ?? each.by?.join(", ");
    return [each.address, each.path, each.class, each.rule, changeOf(each) + (why ? ` (${why})` : "")];
  });
  return rows.length === 0 ? [] : table([["MUTED", "PATH", "CLASS", "RULE", "DIFFERENCE"], ...rows]);
}

export function showFleet({ stacks }: { stacks: Summary[] }): string[] {
  const [header, ...rows] = stackTable({ stacks });
  return table([header!.map((cell) => cell.toUpperCase()), ...rows]);
}

export function showReport(report: Report): string[] {
  const sections = sectionsOf(report).flatMap(([title, findings]) => [
    [title],
    ...findings.map((finding) => showFinding(finding, report.stacks.length > 1 ? `${finding.stack} · ` : "")),
  ]);
  return paragraphs([[printable(headingOf(report))], showFleet(report), ...sections]);
}

export function showChecks({ checks }: { checks: CheckSeries[] }): string[] {
  const rows = checks.map(
    ({ version, first, last, count, source, deployment, status, checked, drifted, unchecked, failure }) => [
      ...[version, showTime(first), count > 1 ? showTime(last) : "", count, source, deployment, status],
      failure ?? `${checked} checked, ${drifted} drifted, ${unchecked} unchecked`,
    ],
  );
  return table([["CHECK", "FROM", "TO", "TIMES", "SOURCE", "DEPLOYMENT", "STATUS", "RESOURCES"], ...rows]);
}

export function showRules({ rules }: { rules: RuleView[] }): string[] {
  const rows = rules.map(({ id, type = "*", address = "*", path = "*", expires, expired, origin, actor, reason }) => [
    ...[id, type, address, path, showTime(expires) + (expired ? " (expired)" : "")],
    ...[origin === "api" ? actor : origin, reason],
  ]);
  return table([["ID", "TYPE", "ADDRESS", "PATH", "EXPIRES", "FROM", "REASON"], ...rows]);
}

function paragraphs(all: string[][]): string[] {
  return all.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}
