import { append } from "../model/groups.ts";
import type { Span } from "./replayer.ts";

type Interval = [from: number, to: number];

/** Splits the failures of two versions into where only the new fails, where only the old does, and where both do. */
export function compareSpans(
  news: Span[],
  olds: Span[],
  nameOf: (policy: number) => string,
): Record<"added" | "removed" | "unchanged", Span[]> {
  // Nothing but its message tells one finding about a whole stack from another.
  const keyOf = ({ policy, address, deposed, message }: Span): string =>
    JSON.stringify([nameOf(policy), address || message, deposed]);
  const split = (spans: Span[], others: Span[], pick: (span: Span, others: Interval[]) => Interval[]): Span[] => {
    const byKey = new Map<string, Interval[]>();
    for (const other of failures(others)) append(byKey, keyOf(other), [other.from, other.to]);
    return failures(spans).flatMap((span) =>
      pick(span, byKey.get(keyOf(span)) ?? []).map(([from, to]) => {
        const introducedAt = span.introducedAt.filter((number) => from <= number && number <= to);
        return { ...span, from, to, introducedAt };
      }),
    );
  };
  return {
    added: split(news, olds, outside),
    removed: split(olds, news, outside),
    unchanged: split(news, olds, (span, others) => outside(span, outside(span, others))),
  };
}

function failures(spans: Span[]): Span[] {
  return spans.filter(({ verdict }) => verdict === "fail").sort((a, b) => a.from - b.from);
}

/** The parts of a span that none of `others` covers. They are in the order of their starts. */
function outside({ from, to }: Span, others: Interval[]): Interval[] {
  const parts: Interval[] = [];
  let start = from;
  for (const [first, last] of others) {
    if (first > to) break;
    if (first > start) parts.push([start, first - 1]);
    start = Math.max(start, last + 1);
  }
  return start <= to ? [...parts, [start, to]] : parts;
}
