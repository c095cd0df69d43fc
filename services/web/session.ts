// A session is a token and its end, sealed with the system stream's key. So every node can open it, none has to
// remember it, and it cannot outlast the token or stand in for it.
import { parse, serialize } from "hono/utils/cookie";
import { Problem } from "../../model/problem.ts";
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import type { StreamKey } from "../log/sealing.ts";
import { checkCsrf } from "./csrf.ts";

const COOKIE = "statetape-session";
const PLACE = "session";
const SESSION_SECONDS = 12 * 3600;

/** The Set-Cookie header that signs a browser in. */
export function openingCookie(core: Core, request: Request, token: string): string {
  const clear = Buffer.from(`${core.now() + SESSION_SECONDS * 1000} ${token}`);
  return cookieFor(request, keyOf(core).seal(PLACE, clear).toString("base64url"), SESSION_SECONDS);
}

export function closingCookie(request: Request): string {
  return cookieFor(request, "", 0);
}

/** The token of a request's session, if it has one. */
export function sessionToken(core: Core, request: Request): string | undefined {
  const cookie = parse(request.headers.get("cookie") ?? "", COOKIE)[COOKIE];
  if (!cookie) return undefined;
  checkCsrf(request);
  const [end, token] = open(keyOf(core), cookie);
  if (token && Number(end) > core.now()) return token;
  throw new Problem("unauthenticated", "the session has ended; sign in again");
}

function open(key: StreamKey, cookie: string): string[] {
  try {
    return key.unseal(PLACE, Buffer.from(cookie, "base64url")).toString().split(" ");
  } catch {
    return [];
  }
}

function keyOf(core: Core): StreamKey {
  return core.history.store.stream(SYSTEM)!.key;
}

function cookieFor({ url, headers }: Request, value: string, maxAge: number): string {
  // Behind a proxy that ends TLS, only the browser's Origin shows it.
  const secure = [url, headers.get("origin")].some((address) => address?.startsWith("https:"));
  return serialize(COOKIE, value, { path: "/api/", httpOnly: true, sameSite: "Strict", secure, maxAge });
}
