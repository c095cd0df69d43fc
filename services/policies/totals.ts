import type { Period } from "../../model/time.ts";
import type { Finding, Sighting, Totals } from "./schemas.ts";

export function totalsOf(items: (Finding | Sighting)[], period: Period): Totals {
  const live = items.filter(({ waiver }) => !waiver);
  const failing = live.filter(({ verdict }) => verdict === "fail");
  const blocked = items.flatMap((item) =>
    "blocks" in item ? item.blocks.map((number) => `${number} ${item.stack}`) : [],
  );
  return {
    failing: failing.length,
    open: failing.filter(({ open }) => open).length,
    waived: items.length - live.length,
    unknown: live.filter(({ verdict }) => verdict === "unknown").length,
    errors: live.filter(({ verdict }) => verdict === "error").length,
    blocked: new Set(blocked).size,
    exposedSeconds: exposure(failing, period),
  };
}

/** Findings that overlap count once. */
function exposure(items: (Finding | Sighting)[], period: Period): number {
  const intervals = items.map(({ since, seconds }) => [Date.parse(since), Date.parse(since) + seconds * 1000] as const);
  let [total, reached] = [0, period.since ?? Number.NEGATIVE_INFINITY];
  for (const [start, end] of intervals.sort((a, b) => a[0] - b[0])) {
    total += Math.max(0, Math.min(end, period.until ?? end) - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return Math.round(total) / 1000;
}
