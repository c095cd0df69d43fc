import { Problem } from "./problem.ts";

const UNITS_MS: Record<string, number> = { second: 1e3, minute: 6e4, hour: 36e5, day: 864e5, week: 6048e5 };
const CALENDAR = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(?: ?(z|utc|[+-]\d\d(?::?\d\d)?))?)?$/;

/** Reads a time as people type it, into milliseconds. Without an offset it is UTC, and a bare date is its first moment. */
export function parseTime(input: string, now: number): number {
  const text = input.trim().toLowerCase();
  if (text === "now") return now;

  const [, count, unit] = /^(\d{1,6}|an?) (second|minute|hour|day|week)s? ago$/.exec(text) ?? [];
  if (count && unit) return now - (count.startsWith("a") ? 1 : Number(count)) * UNITS_MS[unit]!;

  const [, date, clock = "00:00", seconds = ":00", zone = "z"] = CALENDAR.exec(text) ?? [];
  if (!date) {
    const cause = /^\d+[/.-]\d+[/.-]\d+/.test(text) ? "is ambiguous" : "is not a time";
    throw new Problem("invalid", `"${input}" ${cause}; write 2026-03-03, 2026-03-03T14:00+01:00 or "2 days ago"`);
  }
  const offset = /\d/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}` : "Z";
  const time = Date.parse(`${date}T${clock}${seconds}${offset}`);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(time) || !formatTime(Date.parse(date)).startsWith(date)) {
    throw new Problem("invalid", `"${input}" is not on the calendar`);
  }
  return time;
}

export function formatTime(time: number): string {
  return new Date(time).toISOString();
}
