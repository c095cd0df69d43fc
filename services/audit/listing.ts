import type { z } from "zod";
import { Problem } from "../../model/problem.ts";
import { PAGE_BYTES, type Page } from "../history/queries/page.ts";
import type { NotSearched } from "./not-searched.ts";

/** A query's results as they are found, each with the place from which the query can go on. */
export type Listing<T> = AsyncIterable<{ item: T; place: unknown }>;

/** `now` travels with the cursor, so that "2 days ago" is one instant on every page. */
export function readCursor<Place>(
  cursor: string | undefined,
  schema: z.ZodType<Place>,
  now: number,
): { now: number; after?: Place } {
  if (cursor === undefined) return { now };
  try {
    const [time, place] = JSON.parse(Buffer.from(cursor, "base64url").toString());
    return { now: Date.parse(new Date(time).toISOString()), after: schema.parse(place) };
  } catch {
    throw new Problem("invalid", "the cursor is not the `next` of an earlier page");
  }
}

export async function takePage<T>(listing: Listing<T>, limit: number, now: number): Promise<Page<T>> {
  const items: T[] = [];
  let last: unknown;
  let bytes = 0;
  for await (const { item, place } of listing) {
    if (items.length === limit || bytes > PAGE_BYTES)
      return { items, next: Buffer.from(JSON.stringify([now, last])).toString("base64url") };
    items.push(item);
    last = place;
    bytes += JSON.stringify(item).length;
  }
  return { items };
}

/** An export names the stacks that were not searched first, in rows of their own. */
export async function* exportItems<T>(
  listing: Listing<T>,
  gaps: NotSearched[] = [],
): AsyncGenerator<T | { stack: string; notSearched: string }> {
  for (const { stack, reason } of gaps) yield { stack, notSearched: reason };
  for await (const { item } of listing) yield item;
}
