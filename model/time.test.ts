import { expect, it } from "vitest";
import { formatTime, parsePeriod, parseTime, viewPeriod } from "./time.ts";

const NOW = Date.parse("2026-03-31T10:30:00Z");

it.each([
  ["2026-03-03", "2026-03-03T00:00:00.000Z"],
  ["2026/3/3", "2026-03-03T00:00:00.000Z"],
  [" 2026-03-03  9:05 ", "2026-03-03T09:05:00.000Z"],
  ["2026-03-03T14:00+01:00", "2026-03-03T13:00:00.000Z"],
  ["2026-03-03 14:00:01.5 -0530", "2026-03-03T19:30:01.500Z"],
  ["3rd March 2026", "2026-03-03T00:00:00.000Z"],
  ["Mar 3, 2026 14:00 UTC", "2026-03-03T14:00:00.000Z"],
  ["yesterday 23:00", "2026-03-30T23:00:00.000Z"],
  ["2 days ago", "2026-03-29T10:30:00.000Z"],
  ["90m ago", "2026-03-31T09:00:00.000Z"],
  ["an hour ago", "2026-03-31T09:30:00.000Z"],
  ["a month ago", "2026-02-28T10:30:00.000Z"],
  ["now", "2026-03-31T10:30:00.000Z"],
])("reads %s", (text, instant) => expect(formatTime(parseTime(text, NOW))).toBe(instant));

it.each([
  ...["03/04/2026", "3 March", "March 2026", "2026-03", "14:00", "2026-03-03 14:00 CST"].map((text) => [
    text,
    "is ambiguous",
  ]),
  ...["2026-02-30", "2026-03-03T25:00", "3 Smarch 2026"].map((text) => [text, "is not on the calendar"]),
  ...["", "soon", "2 fortnights ago"].map((text) => [text, "is not a time"]),
])("refuses %j, which %s", (text, cause) => expect(() => parseTime(text, NOW)).toThrow(cause));

it("includes the whole of a period's last day", () => {
  expect(viewPeriod(parsePeriod({ since: "2026-03-03", until: "2026-03-03" }, NOW))).toEqual({
    since: "2026-03-03T00:00:00.000Z",
    until: "2026-03-03T23:59:59.999Z",
  });
  expect(() => parsePeriod({ since: "today", until: "yesterday" }, NOW)).toThrow("before it starts");
});
