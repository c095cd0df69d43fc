// A session is a token and its expiry, sealed with the system stream's key. So every node can open it, and it cannot
// outlast the token or stand in for it. Only signing out is logged.
import { randomUUID } from "node:crypto";
import { parse, serialize } from "hono/utils/cookie";
import { LRUCache } from "lru-cache";
import { Problem } from "../../model/problem.ts";
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import type { Stream } from "../log/store.ts";
import { checkCsrf } from "./csrf.ts";

declare module "../../model/events.ts" {
  interface EventPayloads {
    "session.ended": { data: { id: string } };
  }
}

interface Session {
  id: string;
  token: string;
  expires: number;
  /** That of the system stream at sign-in. No earlier event can end it. */
  version: number;
}

const COOKIE = "statetape-session";
const PLACE = "session";
const SESSION_SECONDS = 12 * 3600;

/** By a session's id, the version of the system stream up to which it is known not to have ended. */
const checkedVersions = (): LRUCache<string, number> => new LRUCache({ max: 10_000 });

/** The Set-Cookie header that signs a browser in. */
export function openingCookie(core: Core, request: Request, token: string): string {
  const { key, version } = systemStream(core);
  const session: Session = { id: randomUUID(), token, expires: core.now() + SESSION_SECONDS * 1000, version };
  const sealed = key.seal(PLACE, Buffer.from(JSON.stringify(session)));
  return cookieFor(request, sealed.toString("base64url"), SESSION_SECONDS);
}

export function closingCookie(request: Request): string {
  return cookieFor(request, "", 0);
}

/** Ends a request's session, for every copy of its cookie. */
export async function endSession(core: Core, request: Request, actor: string): Promise<void> {
  const id = sessionOf(core, request)?.id;
  if (id) await core.log.write(SYSTEM, actor, (draft) => draft.add({ type: "session.ended", data: { id } }));
}

/** A request's session, if it has a cookie. */
export function sessionOf(core: Core, request: Request): Session | undefined {
  const cookie = parse(request.headers.get("cookie") ?? "", COOKIE)[COOKIE];
  if (!cookie) return undefined;
  checkCsrf(request);
  const system = systemStream(core);
  const session = open(system, cookie);
  if (session && session.expires > core.now() && !hasEnded(core, system, session)) return session;
  throw new Problem("unauthenticated", "the session has ended; sign in again");
}

function open({ key }: Stream, cookie: string): Session | undefined {
  try {
    return JSON.parse(key.unseal(PLACE, Buffer.from(cookie, "base64url")).toString());
  } catch {
    return undefined;
  }
}

function hasEnded(core: Core, system: Stream, { id, version }: Session): boolean {
  const checked = core.use(checkedVersions);
  const from = (checked.get(id) ?? version) + 1;
  if (from > system.version) return false;
  for (const event of core.history.store.events(system, from)) {
    if (event.type === "session.ended" && event.data.id === id) return true;
  }
  checked.set(id, system.version);
  return false;
}

function systemStream(core: Core): Stream {
  return core.history.store.stream(SYSTEM)!;
}

function cookieFor({ url, headers }: Request, value: string, maxAge: number): string {
  // Behind a proxy that ends TLS, only the browser's Origin shows it.
  const secure = [url, headers.get("origin")].some((address) => address?.startsWith("https:"));
  return serialize(COOKIE, value, { path: "/api/", httpOnly: true, sameSite: "Strict", secure, maxAge });
}
