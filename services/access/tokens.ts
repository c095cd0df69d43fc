import { hash, randomBytes } from "node:crypto";
import { and, eq, isNull, or, sql } from "drizzle-orm";
import { Problem } from "../../model/problem.ts";
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import { query } from "../log/database.ts";
import type { Caller } from "./caller.ts";
import { tokens } from "./tables.ts";

export type TokenRow = typeof tokens.$inferSelect;

const byHash = query((db) =>
  db
    .select()
    .from(tokens)
    .where(eq(tokens.hash, sql.placeholder("hash"))),
);

/** Only a hash is stored. A token has 256 random bits, so a fast hash is enough. */
export async function createToken(
  core: Core,
  actor: string,
  { name, role, stacks }: Caller,
): Promise<{ id: string; token: string }> {
  if (role === "admin" && stacks) throw new Problem("invalid", "an admin token cannot be limited to stacks");
  const [id, token] = [randomBytes(6).toString("hex"), `stp_${randomBytes(32).toString("base64url")}`];
  await core.log.write(SYSTEM, actor, (draft) => {
    draft.add({ type: "token.created", data: { id, name, role, stacks }, raw: { hash: hash("sha256", token) } });
  });
  return { id, token };
}

/** Revokes the token with an id, or every token with a name. Returns their ids. */
export function revokeTokens(core: Core, actor: string, idOrName: string): Promise<string[]> {
  return core.log.write(SYSTEM, actor, (draft) => {
    const named = or(eq(tokens.id, idOrName), eq(tokens.name, idOrName));
    const active = core.db
      .select()
      .from(tokens)
      .where(and(named, isNull(tokens.revoked)))
      .all();
    if (active.length === 0) throw new Problem("not-found", "no active token has that id or name");
    for (const { id, name } of active) draft.add({ type: "token.revoked", data: { id, name } });
    return active.map(({ id }) => id);
  });
}

export function listTokens(core: Core): TokenRow[] {
  return core.db.select().from(tokens).orderBy(tokens.created, tokens.id).all();
}

/** Catch up with the system stream first, so that a token revoked on another node is known to be. */
export function callerWithToken(core: Core, token: string): Caller {
  const row = byHash(core.db).get({ hash: hash("sha256", token) });
  if (!row) throw new Problem("unauthenticated", "the token is not valid here");
  if (row.revoked !== null) throw new Problem("unauthenticated", "the token has been revoked");
  return { name: row.name, role: row.role, stacks: row.stacks ?? undefined };
}
