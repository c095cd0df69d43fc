import * as z from "zod";
import { ROLES } from "../../../model/events.ts";
import { formatTime } from "../../../model/time.ts";
import { createToken, listTokens, revokeTokens } from "../../access/tokens.ts";
import { byText, pageOfSorted } from "../../history/queries/page.ts";
import { route } from "../route.ts";
import { next, paging, time } from "../schemas.ts";

const caller = z.strictObject({
  name: z
    .string()
    .regex(
      /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._@+-]{0,99}$/u,
      "a name has up to 100 letters, digits, spaces and . _ @ + -",
    ),
  role: z.enum(ROLES),
  stacks: z.array(z.string().min(1).max(200)).min(1).optional().describe("Names or globs; missing means every stack"),
});

export const tokensRoutes = [
  route({
    operation: "GET /me",
    summary: "Describe the caller",
    role: "reader",
    reply: caller,
    handle: (call) => call.caller,
  }),
  route({
    operation: "POST /tokens",
    summary: "Create a token; it is shown only this once",
    role: "admin",
    body: caller,
    reply: z.object({ id: z.string(), token: z.string() }),
    handle: (call) => createToken(call.core, call.caller.name, call.body),
  }),
  route({
    operation: "GET /tokens",
    summary: "List the tokens",
    role: "admin",
    query: z.object(paging),
    reply: z.object({
      tokens: z.array(caller.extend({ id: z.string(), created: time, revoked: time.optional() })),
      next,
    }),
    handle({ core, query }) {
      const all = listTokens(core).map(({ id, name, role, stacks, created, revoked }) => {
        return {
          id,
          name,
          role,
          stacks: stacks ?? undefined,
          created: formatTime(created),
          revoked: revoked ? formatTime(revoked) : undefined,
        };
      });
      const keyOf = (token: (typeof all)[number]): string => token.created + token.id;
      const { items, next } = pageOfSorted(all.sort(byText(keyOf)), query, keyOf);
      return { tokens: items, next };
    },
  }),
  route({
    operation: "DELETE /tokens/{token}",
    summary: "Revoke the token with an id, or every token with a name",
    role: "admin",
    reply: z.object({ revoked: z.array(z.string()) }),
    handle: async (call) => ({ revoked: await revokeTokens(call.core, call.caller.name, call.params.token) }),
  }),
] as const;
