import { ROLES, type Role } from "../../../model/events.ts";
import { Client, type Reply, remoteClient, STALE_HEADER } from "../../api/client.ts";
import { CSRF_HEADER } from "../csrf.ts";
import { Store } from "./store.ts";

/** Who is signed in. Undefined until the server has said, and null if nobody is. */
export const user = new Store<Reply<"GET /me"> | null | undefined>(undefined);

/** Why the user has to sign in again, unless they signed out. */
export const dismissal = new Store<Error | undefined>(undefined);

/** Whether the latest answer came from a node that cannot reach its cluster's log. */
export const stale = new Store(false);

const server = remoteClient(location.origin, { [CSRF_HEADER]: "1" });

export const client = new Client(async (path, init) => {
  const response = await server.send(path, init);
  if (response.status === 401) {
    if (user.value) dismissal.set(new Error("the session has ended, or its token was revoked; sign in again"));
    user.set(null);
  }
  if (response.ok) stale.set(response.headers.has(STALE_HEADER));
  return response;
});

export async function signIn(token: string): Promise<void> {
  if (!/^[!-~]+$/.test(token)) throw new Error("that is not a token; one starts with stp_");
  await remoteClient(location.origin, { authorization: `Bearer ${token}` }).raw("POST /session");
  const caller = await client.call("GET /me").catch(() => {
    throw new Error("the token is valid, but the browser did not keep the cookie; allow cookies for this site");
  });
  dismissal.set(undefined);
  user.set(caller);
}

export async function signOut(): Promise<void> {
  await client.raw("DELETE /session");
  dismissal.set(undefined);
  user.set(null);
}

/** Only decides what is offered. The server decides what is allowed. */
export function hasRole(role: Role): boolean {
  return ROLES.indexOf(user.value?.role ?? "reader") >= ROLES.indexOf(role);
}
