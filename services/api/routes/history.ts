import * as z from "zod";
import { OUTCOMES, SOURCES } from "../../../model/events.ts";
import { ACTIONS } from "../../../model/resource.ts";
import { parsePeriod, viewPeriod } from "../../../model/time.ts";
import type { Core } from "../../core.ts";
import { diffPoints } from "../../history/queries/diff.ts";
import { listEvents } from "../../history/queries/events.ts";
import { allItems } from "../../history/queries/page.ts";
import { type Point, resolvePoint, viewPoint } from "../../history/queries/point.ts";
import { readRawState } from "../../history/queries/raw-state.ts";
import { blame, resourceHistory } from "../../history/queries/resource.ts";
import { readInSlices } from "../../history/queries/slices.ts";
import {
  describeDeployment,
  describeStack,
  findDeployment,
  listDeployments,
  listStacks,
} from "../../history/queries/stacks.ts";
import { stateAt } from "../../history/queries/state.ts";
import type { StackView } from "../../history/stack-view.ts";
import { EXPORT_TYPES, exportReply, format } from "../exports.ts";
import { reply } from "../replies.ts";
import { route } from "../route.ts";
import { at, change, next, origin, paging, point, resourceName, time, value } from "../schemas.ts";

const stateFacts = {
  resources: z.number().optional().describe("Current managed resources; missing if the state is opaque"),
  opaque: z.boolean(),
  serial: z.number().optional(),
  lineage: z.string().optional(),
};

const stack = z.object({
  name: z.string(),
  deployments: z.number(),
  version: z.number(),
  ...stateFacts,
  last: z.object({ time, actor: z.string(), outcome: z.enum(OUTCOMES) }).optional(),
  lock: z.object({ id: z.string(), actor: z.string(), who: z.string(), operation: z.string(), time }).optional(),
});

export const deployment = z.object({
  number: z.number(),
  id: z.string(),
  time,
  finished: time.optional(),
  approximate: z.boolean(),
  actor: z.string(),
  source: z.enum(SOURCES),
  outcome: z.enum(OUTCOMES),
  claims: z.record(z.string(), z.string()).describe("What the client said about the run; unverified"),
  ...stateFacts,
  changes: z.partialRecord(z.enum(ACTIONS), z.number()),
});

export const resource = z.object({
  ...resourceName,
  provider: z.string(),
  tainted: z.boolean().optional(),
  dependencies: z.array(z.string()),
  attributes: z.record(z.string(), value),
});

export const event = z.object({
  version: z.number(),
  type: z.string(),
  time,
  recordedAt: time,
  actor: z.string(),
  deployment: z.number().optional(),
  deploymentId: z.string().optional(),
  address: z.string().optional(),
  data: value,
});

export const text = z.string().optional();

export const period = {
  since: text.describe("A time"),
  until: text.describe("A time. A bare date includes that day"),
};

export const periodRead = {
  since: time.optional().describe("What the request's `since` was read as"),
  until: time.optional().describe("What the request's `until` was read as"),
};

function pointAt(core: Core, view: StackView, where: string | undefined): Point {
  return resolvePoint(view.timeline, view.stream, where, core.now());
}

export const historyRoutes = [
  route({
    operation: "GET /stacks",
    summary: "List the stacks",
    role: "reader",
    query: z.object(paging),
    reply: z.object({ stacks: z.array(stack), next }),
    handle({ core, caller, query }) {
      const { items, next } = listStacks(core.history, caller, query);
      return { stacks: items, next };
    },
  }),
  route({
    operation: "GET /stacks/{stack}",
    summary: "Describe a stack",
    role: "reader",
    reply: stack,
    async handle({ core, params }) {
      await core.history.settle(params.stack);
      return describeStack(core.history, params.stack);
    },
  }),
  route({
    operation: "GET /stacks/{stack}/deployments",
    summary: "List a stack's deployments",
    role: "reader",
    query: z.object({ order: z.enum(["oldest", "newest"]).default("oldest"), ...paging }),
    reply: z.object({ deployments: z.array(deployment), next }),
    async handle({ core, params, query }) {
      const { items, next } = await readInSlices(core.history, params.stack, (view) => listDeployments(view, query));
      return { deployments: items, next };
    },
  }),
  route({
    operation: "GET /stacks/{stack}/deployments/{deployment}",
    summary: "Describe a deployment, by its number or id",
    role: "reader",
    reply: deployment,
    handle: ({ core, params }) =>
      core.history.read(params.stack, (view) => describeDeployment(view, findDeployment(view, params.deployment))),
  }),
  route({
    operation: "GET /stacks/{stack}/state",
    summary: "Get a stack's resources at a point",
    role: "reader",
    query: z.object({ at: at.optional(), type: text, address: text, ...paging }),
    reply: z.object({ at: point, resources: z.array(resource), outputs: z.record(z.string(), value), next }),
    handle: ({ core, params, query }) =>
      readInSlices(core.history, params.stack, function* (view) {
        const found = pointAt(core, view, query.at);
        const { items, outputs, next } = yield* stateAt(view, found, query);
        return { at: viewPoint(found), resources: items, outputs, next };
      }),
  }),
  route({
    operation: "GET /stacks/{stack}/state/raw",
    summary: "Get a state as it was written, secrets included; the read is logged",
    role: "deployer",
    query: z.object({ at: at.optional() }),
    produces: ["application/json"],
    handle: async ({ core, caller, params, query }) =>
      reply(await readRawState(core, params.stack, caller.name, query.at), "application/json"),
  }),
  route({
    operation: "GET /stacks/{stack}/events",
    summary: "List a stack's events",
    role: "reader",
    query: z.object({ type: text, address: text, actor: text, deployment: text, ...period, format, ...paging }),
    reply: z.object({ ...periodRead, events: z.array(event), next }),
    produces: EXPORT_TYPES,
    async handle({ core, params, query }) {
      const request = { ...query, ...parsePeriod(query, core.now()) };
      const page = await listEvents(core.history, params.stack, request);
      if (!query.format) return { ...viewPeriod(request), events: page.items, next: page.next };
      const items = allItems(page, (cursor) => listEvents(core.history, params.stack, { ...request, cursor }));
      return exportReply(query.format, { items, columns: Object.keys(event.shape) });
    },
  }),
  route({
    operation: "GET /stacks/{stack}/diff",
    summary: "List what changed between two points",
    role: "reader",
    query: z.object({ from: at, to: at.optional(), ...paging }),
    reply: z.object({ from: point, to: point, changes: z.array(change), next }),
    handle: ({ core, params, query }) =>
      readInSlices(core.history, params.stack, function* (view) {
        const [from, to] = [pointAt(core, view, query.from), pointAt(core, view, query.to)];
        const { items, next } = yield* diffPoints(view, from, to, query);
        return { from: viewPoint(from), to: viewPoint(to), changes: items, next };
      }),
  }),
  route({
    operation: "GET /stacks/{stack}/history",
    summary: "List a resource's changes across its moves, newest first",
    role: "reader",
    query: z.object({ address: z.string(), ...paging }),
    reply: z.object({ changes: z.array(change.extend(origin)), next }),
    async handle({ core, params, query }) {
      const { items, next } = await readInSlices(core.history, params.stack, (view) =>
        resourceHistory(view, query.address, query),
      );
      return { changes: items, next };
    },
  }),
  route({
    operation: "GET /stacks/{stack}/blame",
    summary: "Name the deployment that last changed each attribute of a resource",
    role: "reader",
    query: z.object({ address: z.string(), at: at.optional() }),
    reply: z.object({ at: point, attributes: z.array(z.object({ path: z.string(), value, ...origin })) }),
    handle: ({ core, params, query }) =>
      core.history.read(params.stack, (view) => {
        const found = pointAt(core, view, query.at);
        return { at: viewPoint(found), attributes: blame(view, query.address, found) };
      }),
  }),
] as const;
