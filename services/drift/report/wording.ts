// The sentences that the terminal, reports and messages share. They are plain text: each format escapes them.
import { plural, showTime, showValue } from "../../cli/text.ts";
import type { FindingView, Report, Summary } from "../schemas.ts";

export function titleOf({ address, kind, severity }: FindingView): string {
  return `${address}: ${kind}${severity ? ` (${severity})` : ""}`;
}

export function changeOf({ before, after }: { before?: unknown; after?: unknown }): string {
  return `${showValue(withoutEmpty(before))} → ${showValue(withoutEmpty(after))}`;
}

/** An item of a list has many unset members, which would push those that matter out of sight. */
function withoutEmpty(value: unknown): unknown {
  if (typeof value !== "object" || value === null || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, each]) => !["null", '""', "[]"].includes(showValue(each)))
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
}

/** All that is known about a finding besides its attributes. */
export function storyOf(finding: FindingView): string[] {
  const { note, lostTo, violations, firstSeen, lastClean } = finding;
  return [
    note ?? [],
    lostTo
      ? `lost after deployment ${lostTo.deployment} of ${lostTo.stack} (${lostTo.actor}) updated its parent ${lostTo.parent}`
      : [],
    violations.map(({ policy, address, message }) => `breaks ${policy} at ${address}: ${message}`),
    `first seen ${showTime(firstSeen)}${lastClean ? `, last clean ${showTime(lastClean)}` : ""}`,
    finding.ended ? `${outcomeOf(finding)}, ${showTime(finding.ended.time)}` : [],
  ].flat();
}

export function outcomeOf({ kind, ended }: FindingView): string {
  if (!ended) return "open";
  const { how, deployment, actor, reason } = ended;
  if (reason !== undefined) return `${how} by ${actor}: ${reason}`;
  if (kind === "suspect") return "no longer seen";
  if (deployment === undefined) return "reverted outside any deployment";
  return `${how === "absorbed" ? "absorbed into the state" : how} by deployment ${deployment} (${actor})`;
}

/** Why a stack has its status. */
export function remarkOf({ time, failure, counts, checked, unknownSince, stale }: Summary): string {
  if (time === undefined && failure === undefined) return "never checked";
  return [
    failure ?? `${plural(checked, "resource")} checked`,
    counts.unchecked > 0 ? `${counts.unchecked} unchecked` : [],
    unknownSince ? `not fully seen since ${showTime(unknownSince)}` : [],
    stale ? "stale: a deployment came after the check or holds the lock" : [],
  ]
    .flat()
    .join(", ");
}

export function headingOf({ stacks, since, until, generated }: Report): string {
  const subject = stacks.length === 1 ? stacks[0]!.stack : plural(stacks.length, "stack");
  return `Drift in ${subject}, ${since ? `${showTime(since)} to` : "up to"} ${showTime(until ?? generated)}`;
}

export function stackTable({ stacks }: Pick<Report, "stacks">): string[][] {
  return [
    ["Stack", "Status", "Open", "Severity", "Checked", "Remarks"],
    ...stacks.map((each) => [
      each.stack,
      each.status,
      `${each.counts.findings}`,
      each.severity ?? "",
      showTime(each.time),
      remarkOf(each),
    ]),
  ];
}

export function sectionsOf({ findings }: Report): [title: string, Report["findings"]][] {
  const [open, ended] = [findings.filter((each) => !each.ended), findings.filter((each) => each.ended)];
  return [
    [`Open (${open.length})`, open],
    [`Ended (${ended.length})`, ended],
  ];
}

export function linesOf(finding: FindingView): string[] {
  return [...finding.attributes.map((each) => `${each.path}: ${changeOf(each)}`), ...storyOf(finding)];
}
