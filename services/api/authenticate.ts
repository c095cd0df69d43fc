import { Problem } from "../../model/problem.ts";
import type { Caller } from "../access/caller.ts";
import { callerWithToken } from "../access/tokens.ts";
import type { Core } from "../core.ts";

/** The caller whose token a request carries: as a bearer token, or for the state backend as the Basic password. */
export function authenticate(core: Core, request: Request, { basic }: { basic: boolean }): Promise<Caller> {
  const [, scheme = "", credentials = ""] = /^(\w+) +(\S+)$/.exec(request.headers.get("authorization") ?? "") ?? [];
  if (scheme.toLowerCase() === "bearer") return callerWithToken(core, credentials);
  if (scheme.toLowerCase() === "basic" && basic) {
    const pair = Buffer.from(credentials, "base64").toString();
    return callerWithToken(core, pair.slice(pair.lastIndexOf(":") + 1).trim());
  }
  const how = basic ? "as the password, with any username" : "as a bearer token, or in STATETAPE_TOKEN for the CLI";
  throw new Problem("unauthenticated", `a token is needed: send it ${how}`);
}
