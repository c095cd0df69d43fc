import * as z from "zod";
import { Problem } from "../../../model/problem.ts";
import { closingCookie, endSession, openingCookie } from "../../web/session.ts";
import { bearerToken } from "../authenticate.ts";
import { errorReply, jsonReply } from "../replies.ts";
import { route } from "../route.ts";

const MAX_SOURCE_CHARACTERS = 100_000;

function withCookie(response: Response, cookie: string): Response {
  response.headers.set("set-cookie", cookie);
  return response;
}

export const webRoutes = [
  route({
    operation: "POST /session",
    summary: "Exchange the request's bearer token for the web UI's cookie",
    role: "reader",
    reply: z.object({}),
    handle({ core, request }): Response {
      const token = bearerToken(request);
      if (!token) throw new Problem("unauthenticated", "signing in takes a bearer token");
      return withCookie(jsonReply({}), openingCookie(core, request, token));
    },
  }),
  route({
    operation: "DELETE /session",
    summary: "End the session of the request's cookie, and remove the cookie",
    role: "reader",
    reply: z.object({}),
    async handle({ core, caller, request }): Promise<Response> {
      // The browser loses the cookie even if the log cannot be reached.
      const response = await endSession(core, request, caller.name).then(() => jsonReply({}), errorReply);
      return withCookie(response, closingCookie(request));
    },
  }),
  route({
    operation: "POST /policies/bundle",
    summary: "Turn the TypeScript of a policy that imports only `statetape/policy` into a bundle",
    role: "reader",
    body: z.strictObject({ source: z.string().max(MAX_SOURCE_CHARACTERS, "a source may have up to 100 kB") }),
    reply: z.object({ bundle: z.object({ code: z.string(), map: z.string() }), file: z.string() }),
    async handle({ core, body }) {
      const { bundleText } = await import("../../web/bundle-text.ts");
      return bundleText(core, body.source);
    },
  }),
] as const;
