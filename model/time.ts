import { Problem } from "./problem.ts";

const DAY_MS = 864e5;
const UNITS: [name: RegExp, size: { ms: number } | { months: number }][] = [
  [/^(?:s|secs?|seconds?)$/, { ms: 1e3 }],
  [/^(?:m|mins?|minutes?)$/, { ms: 6e4 }],
  [/^(?:h|hrs?|hours?)$/, { ms: 36e5 }],
  [/^(?:d|days?)$/, { ms: DAY_MS }],
  [/^(?:w|weeks?)$/, { ms: 7 * DAY_MS }],
  [/^months?$/, { months: 1 }],
  [/^(?:y|years?)$/, { months: 12 }],
];
const MONTHS = "january february march april may june july august september october november december".split(" ");
const CALENDAR =
  /^(\d{4}-\d\d-\d\d)(?:(?:t|,? )(\d\d?:\d\d)(:\d\d(?:\.\d+)?)?(?: ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?))?)?$/;
const DAY_FIRST = /^(?<day>\d\d?)(?:st|nd|rd|th)? (?<month>[a-z]{3,9}),? (?<year>\d{4})/;
const MONTH_FIRST = /^(?<month>[a-z]{3,9}) (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})/;
/** Day and month in either order, no year, no day, no date, or a zone's abbreviation, which several zones share. */
const AMBIGUOUS = /^\d+[/.-]\d+(?:[/.-]\d+|$)|^\d\d? [a-z]+$|^[a-z]+ \d+$|^\d\d?:\d\d|:\d\d [a-z]{2,5}$/;

/** Both ends are included. A missing one is unbounded. */
export interface Period {
  since?: number | undefined;
  until?: number | undefined;
}

export type PeriodText = { [End in keyof Period]: string | undefined };

/** Reads a time as people type it, into milliseconds. Without an offset it is UTC, and a bare date is its first moment. */
export function parseTime(input: string, now: number): number {
  return readTime(input, now).time;
}

/** A bare date as `until` includes that day. */
export function parsePeriod(text: PeriodText, now: number): Record<keyof Period, number | undefined> {
  const since = text.since === undefined ? undefined : parseTime(text.since, now);
  const end = text.until === undefined ? undefined : readTime(text.until, now);
  const until = end && end.time + (end.isDay ? DAY_MS - 1 : 0);
  if (since !== undefined && until !== undefined && since > until) {
    throw new Problem("invalid", `the period ends (${formatTime(until)}) before it starts (${formatTime(since)})`);
  }
  return { since, until };
}

export function isInPeriod(time: number, { since = time, until = time }: Period): boolean {
  return since <= time && time <= until;
}

export function viewPeriod({ since, until }: Period): PeriodText {
  return {
    since: since === undefined ? undefined : formatTime(since),
    until: until === undefined ? undefined : formatTime(until),
  };
}

export function formatTime(time: number): string {
  return new Date(time).toISOString();
}

function readTime(input: string, now: number): { time: number; isDay: boolean } {
  const text = input.trim().toLowerCase().replace(/\s+/g, " ");
  const relative = text === "now" ? now : readAgo(text, now);
  if (relative !== undefined) return { time: relative, isDay: false };

  const [, date, clock, seconds = ":00", zone = "z"] = CALENDAR.exec(withIsoDate(text, now)) ?? [];
  if (!date) {
    const cause = AMBIGUOUS.test(text) ? "is ambiguous" : "is not a time";
    throw new Problem("invalid", `"${input}" ${cause}; write 2026-03-03, 2026-03-03T14:00+01:00 or "2 days ago"`);
  }
  const offset = /\d/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}` : "Z";
  const time = Date.parse(`${date}T${(clock ?? "00:00").padStart(5, "0")}${seconds}${offset}`);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(time) || !formatTime(Date.parse(date)).startsWith(date)) {
    throw new Problem("invalid", `"${input}" is not on the calendar`);
  }
  return { time, isDay: clock === undefined };
}

function readAgo(text: string, now: number): number | undefined {
  const [, digits, unit = ""] = /^(?:(\d{1,5}) ?|an? )([a-z]+) ago$/.exec(text) ?? [];
  const size = UNITS.find(([name]) => name.test(unit))?.[1];
  if (!size) return undefined;
  const count = Number(digits ?? 1);
  if ("ms" in size) return now - count * size.ms;
  const date = new Date(now);
  date.setUTCMonth(date.getUTCMonth() - count * size.months);
  // A month before 31 March is the last day of February.
  if (date.getUTCDate() !== new Date(now).getUTCDate()) date.setUTCDate(0);
  return date.getTime();
}

/** Rewrites a leading `yesterday`, `3 March 2026`, `March 3, 2026` or `2026/3/3`. */
function withIsoDate(text: string, now: number): string {
  const iso = (...parts: (string | number)[]): string => parts.map((part) => `${part}`.padStart(2, "0")).join("-");
  const named = DAY_FIRST.exec(text) ?? MONTH_FIRST.exec(text);
  if (named) {
    const { day, month, year } = named.groups!;
    return iso(year!, MONTHS.findIndex((name) => name.startsWith(month!)) + 1, day!) + text.slice(named[0].length);
  }
  return text
    .replace(/^(?:today|yesterday)/, (day) => formatTime(day === "today" ? now : now - DAY_MS).slice(0, 10))
    .replace(/^(\d{4})[/-](\d\d?)[/-](\d\d?)/, (_, year, month, day) => iso(year, month, day));
}
