// The sentences and rows that every format shares. They are plain text: each format escapes them.
import { plural, showTime } from "../cli/text.ts";
import type { Finding, PolicySummary, ProposalFinding, Report, Sighting, Totals } from "./schemas.ts";

/** A finding of a replay, of the gate or of a compliance query. */
export type AnyFinding = Omit<ProposalFinding, "introduced"> &
  Partial<Omit<Finding & Sighting, "blocks">> & { introduced?: boolean; blocks?: number[] | boolean; change?: string };

/** What the formats take. */
export interface Results extends Partial<Pick<Report, "observed" | "added" | "removed" | "unchanged" | "undecided">> {
  policies: (PolicySummary & Partial<Totals>)[];
  findings: AnyFinding[];
}

/** One list. That of a comparison says of each finding what changed. */
export function itemsOf({
  findings,
  observed = [],
  added,
  removed = [],
  unchanged = [],
  undecided = [],
}: Results): AnyFinding[] {
  if (!added) return [...findings, ...observed];
  const as = (change: string, list: AnyFinding[]): AnyFinding[] => list.map((finding) => ({ ...finding, change }));
  return [
    ...as("newly failing", added),
    ...as("newly passing", removed),
    ...as("unchanged", unchanged),
    ...as(
      "undecided in the new version",
      findings.filter(({ verdict }) => verdict !== "fail"),
    ),
    ...as("undecided in the old version", undecided),
  ];
}

/** Whether it is a failure that somebody has to act on. */
export function counts({ verdict, waiver, change, blocks }: AnyFinding): boolean {
  if (typeof blocks === "boolean") return blocks;
  return verdict === "fail" && !waiver && (change === undefined || change === "newly failing");
}

export function subjectOf({ address, deposed }: AnyFinding): string {
  return address === "" ? "(the whole stack)" : deposed ? `${address} (deposed ${deposed})` : address;
}

export function verdictOf({ verdict, waiver, change }: AnyFinding): string {
  if (change === "newly passing") return "failed before";
  return waiver ? "waived" : verdict;
}

export function deploymentsOf({ from, to, after }: AnyFinding): string {
  if (after !== undefined) return `after ${after}`;
  return from === undefined ? "" : from === to ? `${from}` : `${from}-${to}`;
}

export function causeOf({ cause, actor, who, movedFrom, introduced }: AnyFinding): string {
  if (cause) return cause === "drift" ? "seen by a drift check" : "time passing";
  if (actor === undefined) return introduced ? "this change" : "already there";
  return movedFrom ? `moved from ${movedFrom}` : who ? `${actor} (${who})` : actor;
}

export function lastedOf({ seconds, open, approximate }: AnyFinding): string {
  return seconds === undefined ? "" : `${approximate ? "~" : ""}${showDuration(seconds)}${open ? ", open" : ""}`;
}

/** The message, and all else that explains a finding. */
export function detailsOf({ message, chain, latest, waiver }: AnyFinding): string[] {
  const path = (links: string[]): string[] => (links.length > 1 ? [links.join(" → ")] : []);
  return [
    message,
    ...path(chain),
    ...(latest
      ? [`latest: ${latest.message}`, ...(latest.chain.join() === chain.join() ? [] : path(latest.chain))]
      : []),
    ...(waiver ? [`waived until ${showTime(waiver.expires)}: ${waiver.reason}`] : []),
  ];
}

export function titleOf({
  name,
  version,
  severity,
  level,
}: Pick<PolicySummary, "name" | "version" | "severity" | "level">): string {
  return `${name}${version === undefined ? "" : `@${version}`} (${severity}, ${level})`;
}

export function summaryOf(totals: Totals & { matched: number }): string {
  const { failing, open, waived, unknown, errors, blocked, exposedSeconds, matched } = totals;
  return [
    `${plural(matched, "resource")} checked`,
    failing > 0 ? `${plural(failing, "failing finding")} (${open} open)` : "no failing finding",
    failing > 0 && `${plural(blocked, "deployment")} would have been blocked`,
    failing > 0 && `exposed for ${showDuration(exposedSeconds)}`,
    waived > 0 && `${waived} waived`,
    unknown > 0 && `${unknown} unknown`,
    errors > 0 && plural(errors, "error"),
  ]
    .filter(Boolean)
    .join(", ");
}

const UNITS: [name: string, seconds: number][] = [
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
  ["s", 1],
];

/** In its two largest units: `3d 4h`. */
export function showDuration(seconds: number): string {
  const whole = Math.round(seconds);
  const first = UNITS.findIndex(([, size]) => whole >= size);
  if (first < 0) return "0s";
  const parts = UNITS.slice(first, first + 2).map(([name, size], index) => {
    return `${Math.floor((index === 0 ? whole : whole % UNITS[first]![1]) / size)}${name}`;
  });
  return parts.filter((part) => !part.startsWith("0")).join(" ");
}
