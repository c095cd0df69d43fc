import { z } from "zod";
import { verify } from "../../log/verify.ts";
import { route } from "../route.ts";

export const operationsRoutes = [
  route({
    operation: "POST /verify",
    summary: "Check every hash chain, and name the first damaged commit of each",
    role: "admin",
    reply: z.object({
      ok: z.boolean(),
      streams: z.number(),
      commits: z.number(),
      damage: z.array(z.object({ stream: z.string(), version: z.number(), reason: z.string() })),
    }),
    handle: ({ core }) => verify(core.history.store),
  }),
  route({
    operation: "POST /rebuild",
    summary: "Make every projection again from the log alone",
    role: "admin",
    reply: z.object({ streams: z.number() }),
    handle: ({ core }) => core.history.rebuild(),
  }),
] as const;
