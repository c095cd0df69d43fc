import { Problem } from "../../../model/problem.ts";

/** A page of changes ends early past this size, since each can hold two versions of a long text. */
export const PAGE_BYTES = 16_000_000;

export interface PageRequest {
  limit: number;
  /** The `next` of the page before. */
  cursor?: string | undefined;
}

export interface Page<T> {
  items: T[];
  /** Missing on the last page. */
  next?: string | undefined;
}

/** Makes a page from rows that were fetched with a limit one higher. */
export function toPage<T>(rows: T[], { limit }: PageRequest, cursorOf: (last: T) => string | number): Page<T> {
  return { items: rows.slice(0, limit), next: rows.length > limit ? String(cursorOf(rows[limit - 1]!)) : undefined };
}

/** A page of a list that is in memory, sorted by `keyOf`. */
export function pageOfSorted<T>(all: T[], request: PageRequest, keyOf: (item: T) => string): Page<T> {
  const { cursor, limit } = request;
  const start = cursor === undefined ? 0 : all.findIndex((item) => keyOf(item) > cursor);
  return toPage(start < 0 ? [] : all.slice(start, start + limit + 1), request, keyOf);
}

/** The items of a first page, and of every page after it. */
export async function* allItems<T>(first: Page<T>, pageAfter: (cursor: string) => Promise<Page<T>>): AsyncGenerator<T> {
  for (let page = first; ; page = await pageAfter(page.next)) {
    yield* page.items;
    if (page.next === undefined) return;
  }
}

export function numericCursor({ cursor }: PageRequest): number | undefined {
  if (cursor === undefined) return undefined;
  if (/^\d{1,15}$/.test(cursor)) return Number(cursor);
  throw new Problem("invalid", "the cursor is not the `next` of an earlier page");
}

export function byText<T>(keyOf: (item: T) => string): (a: T, b: T) => number {
  return (a, b) => (keyOf(a) < keyOf(b) ? -1 : Number(keyOf(a) > keyOf(b)));
}
