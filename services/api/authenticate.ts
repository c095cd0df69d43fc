import { Problem } from "../../model/problem.ts";
import type { Caller } from "../access/caller.ts";
import { callerWithToken } from "../access/tokens.ts";
import type { Core } from "../core.ts";
import { sessionOf } from "../web/session.ts";

/**
 * The caller whose token a request carries: as a bearer token, for the state backend as the Basic password, and for
 * all else in the web UI's cookie.
 */
export async function authenticate(core: Core, request: Request, { basic }: { basic: boolean }): Promise<Caller> {
  const token = bearerToken(request) ?? (basic ? basicPassword(request) : sessionOf(core, request)?.token);
  if (token !== undefined) return callerWithToken(core, token);
  const how = basic ? "as the password, with any username" : "as a bearer token, or in STATETAPE_TOKEN for the CLI";
  throw new Problem("unauthenticated", `a token is needed: send it ${how}`);
}

export function bearerToken(request: Request): string | undefined {
  return /^bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
}

function basicPassword(request: Request): string | undefined {
  const credentials = /^basic +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  const pair = credentials && Buffer.from(credentials, "base64").toString();
  return pair?.slice(pair.lastIndexOf(":") + 1).trim();
}
