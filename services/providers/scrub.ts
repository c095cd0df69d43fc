import { eachLeaf } from "../../model/path.ts";
import type { Value } from "../../model/value.ts";

const MIN_LENGTH = 4;
const MAX_MESSAGE = 500;

/** A provider's message without any text from `values`, whether or not that is known to be secret. */
export function withoutValues(message: string, values: Value): string {
  const texts = new Set<string>();
  eachLeaf([values], (value) => {
    if (typeof value !== "string" || value.length < MIN_LENGTH) return;
    texts
      .add(value)
      .add(JSON.stringify(value).slice(1, -1))
      .add(value.replace(/\s*\n\s*/g, " ").trim() || value);
    texts.add(encodeURIComponent(Buffer.from(value).toString()));
  });
  const longestFirst = [...texts].sort((a, b) => b.length - a.length);
  const clean = longestFirst.reduce((text, value) => text.replaceAll(value, "…"), message);
  // Request ids differ each time, and would make every failed check look new.
  const steady = clean.replace(/\b(?:Request ?ID|HostID): ?[^,]*, /gi, "");
  return steady.length > MAX_MESSAGE ? `${steady.slice(0, MAX_MESSAGE - 1)}…` : steady;
}
