import type { Reply } from "../api/client.ts";
import type { Range, Report } from "../policies/schemas.ts";
import {
  type AnyFinding,
  causeOf,
  deploymentsOf,
  detailsOf,
  itemsOf,
  lastedOf,
  subjectOf,
  summaryOf,
  titleOf,
  verdictOf,
} from "../policies/wording.ts";
import { type Cell, plural, printable, showTime, table } from "./text.ts";

const TIMELINE_WIDTH = 20;

export function showReport(report: Report): string[] {
  const { ranges, policies, deployments, id } = report;
  if (ranges.length === 0) return ["No deployment is in the range, so nothing was checked."];
  const items = itemsOf(report);
  const rows = (list: AnyFinding[]): string[] => findingRows(list, ranges);
  const sections = report.added
    ? comparison(report, items, rows)
    : policies.flatMap((policy) => {
        const own = items.filter((item) => item.policy === policy.name);
        const lines = [...(policy.matched > 0 || own.length > 0 ? [summaryOf(policy)] : []), ...policy.notes];
        return [printable(titleOf(policy)), ...rows(own), ...lines.map((line) => `  ${printable(line)}`), ""];
      });
  const subject = ranges.length === 1 ? ranges[0]!.stack : plural(ranges.length, "stack");
  const total = policies.length > 1 && !report.added ? `: ${summaryOf(report.totals)}` : "";
  return [...sections, `Replayed ${plural(deployments, "deployment")} of ${subject}${id ? ` as ${id}` : ""}${total}.`];
}

function comparison(report: Report, items: AnyFinding[], rows: (list: AnyFinding[]) => string[]): string[] {
  const changes = new Set(["newly failing", "newly passing", ...items.map(({ change }) => change!)]);
  const sections = [...changes].flatMap((change) => {
    const own = items.filter((item) => item.change === change);
    const heading = `${change[0]!.toUpperCase()}${change.slice(1)}: ${own.length}`;
    const names = change === "unchanged" ? [] : [...new Set(own.map(({ policy }) => policy))];
    return [
      heading,
      ...names.flatMap((name) => [`  ${printable(name)}`, ...rows(own.filter(({ policy }) => policy === name))]),
      "",
    ];
  });
  const notes = [...report.policies, ...report.against!].flatMap(({ name, notes }) =>
    notes.map((note) => printable(`${name}: ${note}`)),
  );
  return [...sections, ...notes];
}

function findingRows(items: AnyFinding[], ranges: Range[]): string[] {
  const rangeOf = new Map(ranges.map((range) => [range.stack, range]));
  const stack = (name: Cell): Cell[] => (ranges.length > 1 ? [name] : []);
  return withDetails(
    ["", ...stack("STACK"), "RESOURCE", "TIMELINE", "DEPLOYMENTS", "SINCE", "LASTED", "INTRODUCED BY"],
    items,
    (item) => [
      verdictOf(item),
      ...stack(item.stack),
      subjectOf(item),
      timeline(item, rangeOf.get(item.stack!)!),
      deploymentsOf(item),
      showTime(item.since),
      lastedOf(item),
      causeOf(item),
    ],
  );
}

/** A table with each finding's explanation under its row. */
function withDetails(header: Cell[], items: AnyFinding[], row: (item: AnyFinding) => Cell[]): string[] {
  if (items.length === 0) return [];
  const [heading, ...lines] = table([header, ...items.map(row)], "  ");
  return [
    heading!,
    ...items.flatMap((item, index) => [lines[index]!, ...detailsOf(item).map((line) => `        ${printable(line)}`)]),
  ];
}

/** The range from left to right. A hatched mark is something that no deployment's state shows. */
function timeline({ from, to, after }: AnyFinding, range: Range): string {
  const length = range.to - range.from + 1;
  const width = Math.min(TIMELINE_WIDTH, length);
  const cellOf = (deployment: number): number => Math.floor(((deployment - range.from) * width) / length);
  const [first, last] = [cellOf(from ?? after!), cellOf(to ?? after!)];
  return Array.from({ length: width }, (_, cell) =>
    cell < first || cell > last ? "·" : after === undefined ? "█" : "▒",
  ).join("");
}

export function showCompliance({ stacks }: Reply<"GET /compliance">): string[] {
  if (stacks.length === 0) return ["There is no stack yet."];
  return stacks.flatMap(({ stack, status, policies, findings }) => [
    `${stack}: ${status === "unchecked" ? "no published policy applies to its resources" : status} (${plural(policies.length, "policy", "policies")})`,
    ...withDetails(["", "RESOURCE", "POLICY", "SEVERITY", "LEVEL"], findings, (item) => {
      return [verdictOf(item), subjectOf(item), item.policy, item.severity, item.level];
    }),
  ]);
}

export function showPolicies({ published, builtIn }: Reply<"GET /policies">): string[] {
  const rows = builtIn.map(({ name, severity, config = {}, description }) => [
    name,
    severity,
    Object.keys(config).join(", "),
    description,
  ]);
  return [
    ...(published.length > 0 ? showVersions({ versions: published }) : ["No policy is published."]),
    "",
    ...table([["BUILT IN", "SEVERITY", "SETTINGS", "DESCRIPTION"], ...rows]),
  ];
}

export function showVersions({ versions }: Reply<"GET /policies/versions">): string[] {
  const rows = versions.map(({ name, version, active, level, stacks, hash, time, actor, config = {} }) => [
    `${name}@${version}`,
    active ? "yes" : "no",
    level,
    stacks?.join(", ") ?? "all",
    hash.slice(0, 12),
    showTime(time),
    actor,
    Object.keys(config).length > 0 ? JSON.stringify(config) : "",
  ]);
  return table([["PUBLISHED", "IN FORCE", "LEVEL", "STACKS", "HASH", "TIME", "ACTOR", "SETTINGS"], ...rows]);
}

export function showWaivers({ waivers }: Reply<"GET /waivers">): string[] {
  if (waivers.length === 0) return ["There is no waiver."];
  const rows = waivers.map((w) => [
    w.id,
    w.status,
    w.policy,
    w.stack,
    w.address ?? "*",
    showTime(w.expires),
    w.actor,
    w.reason,
  ]);
  return table([["ID", "STATUS", "POLICY", "STACK", "ADDRESS", "EXPIRES", "ACTOR", "REASON"], ...rows]);
}

export function showReplays({ replays }: Reply<"GET /replays">): string[] {
  if (replays.length === 0) return ["No replay is recorded."];
  const rows = replays.map(({ id, time, actor, policies, ranges, totals }) => [
    id,
    showTime(time),
    actor,
    policies.length === 1
      ? `${policies[0]!.name} ${policies[0]!.hash.slice(0, 12)}`
      : plural(policies.length, "policy", "policies"),
    ranges.length === 1 ? `${ranges[0]!.stack} ${ranges[0]!.from}-${ranges[0]!.to}` : plural(ranges.length, "stack"),
    totals.failing,
  ]);
  return table([["ID", "TIME", "ACTOR", "POLICIES", "RANGE", "FAILING"], ...rows]);
}
