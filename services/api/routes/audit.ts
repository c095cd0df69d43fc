import * as z from "zod";
import { selectStacks } from "../../audit/fleet.ts";
import { authenticate } from "../authenticate.ts";
import { streamReply } from "../exports.ts";
import { jsonReply, reply } from "../replies.ts";
import { route } from "../route.ts";
import { at, flag, point, resourceName, value } from "../schemas.ts";
import { evidenceRoutes } from "./evidence.ts";
import { text } from "./history.ts";
import { notSearched, searchRoutes, stacks } from "./search.ts";

export const auditRoutes = [
  ...searchRoutes,
  route({
    operation: "GET /stacks/{stack}/graph",
    summary: "Get the dependency graph at a point, or what can be reached from a resource",
    role: "reader",
    query: z.object({
      at: at.optional(),
      address: text.describe("Where to start; the default is every resource"),
      direction: z.enum(["dependencies", "dependents", "both"]).default("both"),
      depth: z.coerce.number<number>().int().min(1).optional(),
      across: flag.describe("Whether to follow ids into other stacks; the default is yes with an address"),
      group: flag.describe("Whether the instances of each resource in this stack are one node"),
      format: z.enum(["dot", "mermaid"]).optional(),
    }),
    reply: z.object({
      at: point,
      nodes: z.array(
        z.object({
          id: z.string(),
          stack: z.string(),
          ...resourceName,
          distance: z.number(),
          count: z.number().describe("How many instances it stands for"),
        }),
      ),
      edges: z.array(
        z.object({
          from: z.string().describe("The id of the dependent"),
          to: z.string(),
          path: text.describe("Between stacks: where the dependent holds the other's id"),
          implied: z.boolean().optional().describe("Other edges lead there too"),
        }),
      ),
      notSearched,
    }),
    produces: ["text/plain"],
    async handle({ core, caller, params, query }) {
      const { queryGraph } = await import("../../audit/graph/query.ts");
      const across = (query.across ?? query.address !== undefined) ? selectStacks(core.history, caller) : [];
      const graph = await queryGraph(core, params.stack, { ...query, across });
      if (!query.format) return graph;
      const { drawGraph } = await import("../../audit/graph/drawing.ts");
      return reply(drawGraph(graph, query.format), "text/plain; charset=utf-8");
    },
  }),
  route({
    operation: "GET /feed",
    summary: "Follow the events of the caller's stacks, as server-sent events",
    role: "reader",
    query: z.object({
      stack: stacks,
      type: text,
      after: text.describe("The id of the last message received, or `start`. The header Last-Event-ID overrides it"),
    }),
    produces: ["text/event-stream"],
    async handle({ core, caller, query, request }) {
      const { openFeed } = await import("../../audit/feed.ts");
      const { headers, signal } = request;
      // A caller in this process has no token to lose.
      const hasCredentials = headers.has("authorization") || headers.has("cookie");
      const reauthenticate = async (): Promise<unknown> =>
        hasCredentials && authenticate(core, request, { basic: false });
      const after = headers.get("last-event-id") || query.after;
      return streamReply(openFeed(core, caller, { ...query, after, reauthenticate, signal }), "text/event-stream");
    },
  }),
  route({
    operation: "POST /graphql",
    summary: "Ask a read-only GraphQL query",
    role: "reader",
    body: z.object({
      query: z.string(),
      variables: z.record(z.string(), value).nullish(),
      operationName: z.string().nullish(),
    }),
    reply: z.object({ data: value.optional(), errors: z.array(z.object({ message: z.string() })).optional() }),
    async handle({ core, caller, body }): Promise<Response> {
      const { answerGraphql } = await import("../../audit/graphql/answer.ts");
      return jsonReply(await answerGraphql(core, caller, body));
    },
  }),
  ...evidenceRoutes,
] as const;
