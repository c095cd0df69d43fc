import * as z from "zod";
import { formatTime } from "../../../model/time.ts";
import { LEVELS } from "../../../replay/policy.ts";
import { withdraw } from "../../policies/published.ts";
import { rangesOf, stacksOf } from "../../policies/ranges.ts";
import { listReplays } from "../../policies/recorded.ts";
import {
  compliance,
  policyChoice,
  policyFacts,
  policyVersion,
  range,
  replayRequest,
  report,
  reproduction,
  scope,
  totals,
  waiver,
  waiverRequest,
} from "../../policies/schemas.ts";
import { grantWaiver, revokeWaiver } from "../../policies/waivers.ts";
import { reply } from "../replies.ts";
import { route } from "../route.ts";
import { flag, paging, time } from "../schemas.ts";

const NDJSON = "application/x-ndjson";

const catalogue = (): Promise<typeof import("../../policies/catalogue.ts")> => import("../../policies/catalogue.ts");
const named = z.object({ name: z.string() });

const recordedReplay = z.object({
  id: z.string(),
  time,
  actor: z.string(),
  policies: z.array(
    z.object({ name: z.string(), hash: z.string(), result: z.string().describe("A digest of its findings") }),
  ),
  ranges: z.array(range),
  totals,
});

export const policiesRoutes = [
  route({
    operation: "POST /replays",
    summary: "Replay policies over the history",
    role: "reader",
    query: z.object({
      progress: flag.describe("Answer with lines of JSON: `{done}`, and then `{report}` or `{error}`"),
    }),
    body: replayRequest,
    reply: report,
    produces: [NDJSON],
    async handle({ core, caller, query, body, request }) {
      const { replay } = await import("../../policies/replay.ts");
      if (!query.progress) return replay(core, caller, body, { signal: request.signal });
      const { streamProgress } = await import("../../policies/progress.ts");
      return reply(
        streamProgress((options) => replay(core, caller, body, options)),
        NDJSON,
      );
    },
  }),
  route({
    operation: "GET /replays",
    summary: "List the recorded replays, newest first",
    role: "reader",
    query: z.object({ limit: paging.limit }),
    reply: z.object({ replays: z.array(recordedReplay) }),
    handle: ({ core, caller, query }) => ({
      replays: listReplays(core, caller, query.limit).map(({ replay, time, actor }) => ({
        ...replay,
        time: formatTime(time),
        actor,
        policies: replay.policies.map(({ pinned: _, ...policy }) => policy),
      })),
    }),
  }),
  route({
    operation: "GET /replays/ranges",
    summary: "List the deployments that a replay would cover",
    role: "reader",
    query: scope,
    reply: z.object({ ranges: z.array(range) }),
    handle: ({ core, caller, query }) => ({ ranges: rangesOf(core, caller, query) }),
  }),
  route({
    operation: "POST /replays/{id}/reproduction",
    summary: "Run a recorded replay again, and compare its findings with the record",
    role: "reader",
    reply: reproduction,
    async handle({ core, caller, params, request }) {
      const { reproduce } = await import("../../policies/reproduce.ts");
      return reproduce(core, caller, params.id, { signal: request.signal });
    },
  }),
  route({
    operation: "GET /compliance",
    summary: "Get what the published policies say about each stack now",
    role: "reader",
    query: scope.pick({ stacks: true }),
    reply: compliance,
    async handle({ core, caller, query, request }) {
      const { complianceOf } = await import("../../policies/compliance.ts");
      return complianceOf(core, stacksOf(core, caller, query.stacks), request.signal);
    },
  }),
  route({
    operation: "GET /policies",
    summary: "List the published and the built-in policies",
    role: "reader",
    reply: z.object({ published: z.array(policyVersion), builtIn: z.array(policyFacts) }),
    handle: async ({ core, caller }) => (await catalogue()).listPolicies(core, caller),
  }),
  route({
    operation: "GET /policies/versions",
    summary: "List a published policy's versions",
    role: "reader",
    query: named,
    reply: z.object({ versions: z.array(policyVersion) }),
    handle: async ({ core, caller, query }) => ({
      versions: (await catalogue()).listVersions(core, caller, query.name),
    }),
  }),
  route({
    operation: "POST /policies",
    summary: "Publish policies",
    role: "admin",
    body: z.strictObject({
      policies: z.array(policyChoice).min(1).max(500),
      stacks: z
        .array(z.string().min(1).max(200))
        .min(1)
        .optional()
        .describe("Names or globs; by default as before, or all"),
      level: z.enum(LEVELS).optional(),
    }),
    reply: z.object({ published: z.array(policyFacts.extend({ changed: z.boolean() })) }),
    handle: async ({ core, caller, body }) => ({
      published: await (await catalogue()).publishPolicies(core, caller.name, body),
    }),
  }),
  route({
    operation: "DELETE /policies",
    summary: "Withdraw a published policy",
    role: "admin",
    query: named,
    reply: z.object({ withdrawn: z.string() }),
    async handle({ core, caller, query }) {
      await withdraw(core, caller.name, query.name);
      return { withdrawn: query.name };
    },
  }),
  route({
    operation: "GET /waivers",
    summary: "List the waivers",
    role: "reader",
    reply: z.object({ waivers: z.array(waiver) }),
    handle: async ({ core, caller }) => ({ waivers: (await catalogue()).listWaivers(core, caller) }),
  }),
  route({
    operation: "POST /waivers",
    summary: "Grant a waiver",
    role: "admin",
    body: waiverRequest,
    reply: waiver,
    handle: async ({ core, caller, body }) =>
      (await catalogue()).viewWaiver(await grantWaiver(core, caller.name, body), core.now()),
  }),
  route({
    operation: "DELETE /waivers/{id}",
    summary: "Revoke a waiver",
    role: "admin",
    reply: waiver,
    handle: async ({ core, caller, params }) =>
      (await catalogue()).viewWaiver(await revokeWaiver(core, caller.name, params.id), core.now()),
  }),
] as const;
