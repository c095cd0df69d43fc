// The URL holds all of a view's state.
import { Store } from "./store.ts";

export type Query = Record<string, string | undefined>;
type NewQuery = Record<string, string | number | undefined>;

export interface Place {
  path: string;
  query: Query;
}

export const place = new Store(readPlace());

function readPlace(): Place {
  const pairs = [location.search, location.hash].flatMap((part) => [...new URLSearchParams(part.slice(1))]);
  return { path: location.pathname, query: Object.fromEntries(pairs.filter(([, value]) => value !== "")) };
}

/** A policy's source goes in the fragment, as it can be longer than servers allow a request's line to be. */
export function href(path: string, query: NewQuery = {}): string {
  const [search, fragment] = [new URLSearchParams(), new URLSearchParams()];
  for (const [name, value = ""] of Object.entries(query))
    if (value !== "") (/source$/i.test(name) ? fragment : search).set(name, String(value));
  return `${path}${search.size > 0 ? `?${search}` : ""}${fragment.size > 0 ? `#${fragment}` : ""}`;
}

/** This view, with some of its state changed. */
export function hrefWith(changes: NewQuery): string {
  return href(place.value.path, { ...place.value.query, ...changes });
}

export function stackHref(stack: string, view = "", query?: NewQuery): string {
  return href(`/stacks/${encodeURIComponent(stack)}${view && `/${view}`}`, query);
}

export function navigate(url: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", url);
  place.set(readPlace());
}

/** Makes plain links change the view without loading the page again. */
export function followLinks(): void {
  addEventListener("popstate", () => place.set(readPlace()));
  addEventListener("click", (event) => {
    const url = (event.target as Element).closest("a")?.getAttribute("href");
    const isModified = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (!url?.startsWith("/") || url.startsWith("/api/") || isModified) return;
    event.preventDefault();
    navigate(url);
  });
}
