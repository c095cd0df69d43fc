import { Readable } from "node:stream";
import * as z from "zod";
import type { LoggedEvent } from "../../../model/events.ts";
import { Problem } from "../../../model/problem.ts";
import { viewEvents } from "../../history/queries/events.ts";
import { numericCursor, toPage } from "../../history/queries/page.ts";
import { SYSTEM } from "../../log/commit.ts";
import { verify } from "../../log/verify.ts";
import { reply } from "../replies.ts";
import { route } from "../route.ts";
import { next, paging } from "../schemas.ts";
import { event } from "./history.ts";

export const verification = z.object({
  ok: z.boolean(),
  streams: z.number(),
  commits: z.number(),
  damage: z.array(z.object({ stream: z.string(), version: z.number(), reason: z.string() })),
});

export const operationsRoutes = [
  route({
    operation: "POST /verify",
    summary: "Check every hash chain, and name the first damaged commit of each",
    role: "admin",
    reply: verification,
    handle: ({ core }) => verify(core.history.store),
  }),
  route({
    operation: "POST /rebuild",
    summary: "Make every projection again from the log alone",
    role: "admin",
    reply: z.object({ streams: z.number() }),
    handle: ({ core }) => core.history.rebuild(),
  }),
  route({
    operation: "POST /backup",
    summary: "Take a consistent copy of the database; it is useless without the master key, which it does not hold",
    role: "admin",
    produces: ["application/vnd.sqlite3"],
    async handle({ core, caller }) {
      const { takeBackup } = await import("../../operations/backup.ts");
      const { file, fingerprint } = await takeBackup(core, caller.name);
      const response = reply(Readable.toWeb(file.createReadStream()) as ReadableStream, "application/vnd.sqlite3");
      response.headers.set("statetape-key-fingerprint", fingerprint);
      return response;
    },
  }),
  route({
    operation: "DELETE /stacks/{stack}",
    summary: "Erase a stack for good, by destroying its key",
    role: "admin",
    query: z.object({ confirm: z.string().describe("The stack's name again") }),
    reply: z.object({ erased: z.string() }),
    async handle({ core, caller, params: { stack }, query }) {
      if (query.confirm !== stack)
        throw new Problem("invalid", `nothing was erased: confirm with the stack's name, ${stack}`);
      const { eraseStack } = await import("../../operations/keys.ts");
      await eraseStack(core, stack, caller.name);
      return { erased: stack };
    },
  }),
  route({
    operation: "GET /system/events",
    summary: "List the events that belong to no stack: tokens, policies, backups, erasures",
    role: "admin",
    query: z.object(paging),
    reply: z.object({ events: z.array(event), next }),
    handle({ core: { history }, query }) {
      const stream = history.store.stream(SYSTEM)!;
      const found: LoggedEvent[] = [];
      for (const each of history.store.events(stream, (numericCursor(query) ?? 0) + 1))
        if (found.push(each) > query.limit) break;
      const { items, next } = toPage(found, query, (last) => last.version);
      return { events: viewEvents(items, history.timeline(stream), history.redactors.reported(stream)), next };
    },
  }),
] as const;
