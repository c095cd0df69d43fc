// Terraform's and OpenTofu's `http` backend.
import type { Context } from "hono";
import { parseJson } from "../../model/json.ts";
import { about, Problem } from "../../model/problem.ts";
import { formatTime } from "../../model/time.ts";
import { member } from "../../model/value.ts";
import { authorize, type Caller } from "../access/caller.ts";
import { checkStackName } from "../access/stack-name.ts";
import type { Core } from "../core.ts";
import type { LockRow } from "../history/timeline.ts";
import { readCurrentState, writeState } from "../record/backend.ts";
import { acquireLock, type LockRequest, releaseLock } from "../record/locks.ts";
import type { Env } from "./app.ts";
import { maxFileBytes, readBody } from "./body.ts";
import { matchesMd5 } from "./content-md5.ts";
import { jsonReply, reply } from "./replies.ts";

const MAX_LOCK_BYTES = 64_000;

export async function serveStateBackend(core: Core, caller: Caller, c: Context<Env>): Promise<Response> {
  const stack = checkStackName(c.req.param("stack")!);
  authorize(caller, "deployer", stack);
  const read = (limit: number): Promise<Buffer> => readBody(c.req.raw, c.env?.incoming, limit);

  switch (c.req.method) {
    case "GET":
    case "HEAD": {
      const bytes = await readCurrentState(core, stack);
      if (!bytes) throw new Problem("not-found", `${stack} has no state yet`);
      return reply(bytes, "application/json");
    }
    case "POST":
    case "PUT":
    case "PATCH": {
      const bytes = await read(maxFileBytes(core));
      const checksum = c.req.header("content-md5");
      const intact = !checksum || matchesMd5(bytes, checksum);
      await writeState(core, { stack, actor: caller.name, bytes, lockId: c.req.query("ID") || undefined, intact });
      return jsonReply({});
    }
    case "LOCK": {
      const request = readLockInfo(await read(MAX_LOCK_BYTES));
      if (!request.id) throw new Problem("invalid", 'the lock has no "ID"');
      return lockReply(await acquireLock(core, stack, caller.name, request), 423);
    }
    case "UNLOCK": {
      const request = readLockInfo(await read(MAX_LOCK_BYTES));
      const release = { id: request.id || undefined, forced: isForced(core, stack, request) };
      return lockReply(await releaseLock(core, stack, caller.name, release), 409);
    }
    default: {
      const response = jsonReply(
        { error: { kind: "invalid", message: "a state is never deleted; `destroy` writes an empty one" } },
        405,
      );
      response.headers.set("allow", "GET, POST, LOCK, UNLOCK");
      return response;
    }
  }
}

/** A holder repeats what it locked with. To force an unlock, Terraform sends no body, and OpenTofu the ID alone. */
function isForced({ history }: Core, stack: string, { id, operation, who }: LockRequest): boolean {
  if (operation || who) return false;
  const stream = history.store.stream(stack);
  const held = stream && history.timeline(stream).lock();
  return !id || Boolean(held?.operation || held?.who);
}

function readLockInfo(body: Buffer): LockRequest {
  const info = about("the lock", () => parseJson(body.toString().trim() || "{}"));
  const text = (name: string): string => {
    const value = member(info, name) ?? "";
    if (typeof value !== "string") throw new Problem("invalid", `the lock's "${name}" is not text`);
    return value;
  };
  return {
    id: text("ID"),
    operation: text("Operation"),
    who: text("Who"),
    info: text("Info"),
    version: text("Version"),
  };
}

/** The tools wait for a lock only if the refusal describes its holder. */
function lockReply(holder: LockRow | undefined, status: number): Response {
  if (!holder) return jsonReply({});
  const { id, operation, who, actor, time } = holder;
  const info = {
    ID: id,
    Operation: operation,
    Info: `held with the statetape token "${actor}"`,
    Who: who,
    Version: "",
    Created: formatTime(time),
    Path: "",
  };
  return jsonReply(info, status);
}
