import { Problem } from "../../model/problem.ts";

/** A page of another origin cannot send a header of its own, as the server allows no cross-origin request. */
export const CSRF_HEADER = "statetape-csrf";

/** SameSite does not keep out a sibling subdomain or another port, so the cookie alone proves too little. */
export function checkCsrf({ method, headers }: Request): void {
  const isForeign = ["same-site", "cross-site"].includes(headers.get("sec-fetch-site") ?? "");
  if (isForeign || (!["GET", "HEAD"].includes(method) && !headers.has(CSRF_HEADER)))
    throw new Problem("forbidden", "the sign-in cookie works only from statetape's own pages; use a bearer token");
}
