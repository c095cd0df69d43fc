import * as z from "zod";
import { OUTCOMES, SOURCES } from "../../../model/events.ts";
import { stringifyJson } from "../../../model/json.ts";
import { parsePattern } from "../../../model/path.ts";
import { ACTIONS, MODES } from "../../../model/resource.ts";
import { formatTime, parsePeriod, viewPeriod } from "../../../model/time.ts";
import { type FleetChange, findChanges, opaqueDuring } from "../../audit/changes.ts";
import { type FleetDeployment, findDeployments } from "../../audit/deployments.ts";
import { selectStacks } from "../../audit/fleet.ts";
import { exportItems, readCursor, takePage } from "../../audit/listing.ts";
import { unrecordedAt } from "../../audit/not-searched.ts";
import { parseConditions } from "../../audit/search/condition.ts";
import { find, parseWhen } from "../../audit/search/find.ts";
import { EXPORT_TYPES, exportReply, format } from "../exports.ts";
import { route } from "../route.ts";
import { change, flag, next, origin, paging, resourceName, time } from "../schemas.ts";
import { deployment, period, periodRead, text } from "./history.ts";

export const stacks = z.array(z.string()).optional().describe("Names or globs; the default is all of the caller's");

export const notSearched = z
  .array(z.object({ stack: z.string(), reason: z.string() }))
  .describe("The stacks that could not be looked into, wholly or in part");

const type = text.describe("`*` stands for any text");
const address = text.describe("A resource, its instances or its module; `*` stands for any text");
const actor = text.describe("A token's name, or who the client said was behind the run");
const listing = { stack: stacks, ...period, format, ...paging };
const moment = z.tuple([z.number(), z.string(), z.number()]);

const found = z.object({
  stack: z.string(),
  ...resourceName,
  from: z.number().describe("The first deployment of the stretch in which it matched"),
  to: z.number().describe("The last, included"),
  since: time,
  until: time.optional().describe("When it stopped matching; missing while it still does"),
});

const CHANGE_COLUMNS =
  "stack deployment time actor who action address deposed type movedFrom path before after notSearched";
const DEPLOYMENT_COLUMNS = `stack number id time finished approximate actor who commit branch job source outcome resources ${ACTIONS.join(" ")}`;

/** One row for each attribute. Values other than plain text are JSON, so that null differs from an empty text. */
function changeRows(item: Partial<FleetChange>): object[] {
  const cell = (value: unknown): unknown =>
    typeof value === "string" || typeof value === "number" ? value : stringifyJson(value);
  const rows = item.attributes?.map(({ path, before, after }) => ({
    ...item,
    path,
    before: cell(before),
    after: cell(after),
  }));
  return rows?.length ? rows : [item];
}

export const searchRoutes = [
  route({
    operation: "GET /find",
    summary: "Find resources across stacks: now, at a time, or ever",
    role: "reader",
    query: z.object({
      type,
      address,
      mode: z.enum(MODES).optional(),
      id: text.describe("An id or ARN"),
      where: z.array(z.string()).optional().describe("PATH=VALUE; a path can have `*` for any one step"),
      tag: z.array(z.string()).optional().describe("NAME=VALUE"),
      value: text.describe("A value at any path"),
      at: text.describe("A time; with one stack, also a deployment's number or `v` and an event's version"),
      ever: flag,
      ...listing,
    }),
    reply: z.object({
      instant: time.optional().describe("What the request's `at` was read as"),
      ...periodRead,
      resources: z.array(found),
      notSearched,
      next,
    }),
    produces: EXPORT_TYPES,
    async handle({ core, caller, query }) {
      const { now, after } = readCursor(query.cursor, z.tuple([z.string(), z.string(), z.number()]), core.now());
      const names = selectStacks(core.history, caller, query.stack);
      const when = parseWhen(query, now, names);
      const result = await find(core, names, { ...query, ...when, conditions: parseConditions(query), after });
      if (query.format) {
        const columns = [...Object.keys(found.shape), "notSearched"];
        return exportReply(query.format, { items: exportItems(result.found, result.notSearched), columns });
      }
      const { items, next } = await takePage(result.found, query.limit, now);
      const instant = when.instant === undefined ? undefined : formatTime(when.instant);
      return { instant, ...viewPeriod(when.period ?? {}), resources: items, notSearched: result.notSearched, next };
    },
  }),
  route({
    operation: "GET /changes",
    summary: "List the changes to resources across stacks, newest first",
    role: "reader",
    query: z.object({
      actor,
      action: z.array(z.enum(ACTIONS)).optional(),
      type,
      address,
      path: z.string().min(1).optional(),
      ...listing,
    }),
    reply: z.object({
      ...periodRead,
      changes: z.array(change.extend({ stack: z.string(), ...origin })),
      notSearched,
      next,
    }),
    produces: EXPORT_TYPES,
    async handle({ core, caller, query }) {
      const { now, after } = readCursor(query.cursor, z.tuple([moment, z.number()]), core.now());
      const names = selectStacks(core.history, caller, query.stack);
      const filter = {
        ...query,
        ...parsePeriod(query, now),
        path: query.path === undefined ? undefined : parsePattern(query.path),
      };
      const notSearched = [
        ...unrecordedAt(core.history, names, filter.until),
        ...(await opaqueDuring(core, names, filter)),
      ];
      const changes = findChanges(core.history, names, filter, after);
      if (query.format) {
        return exportReply(query.format, {
          items: exportItems(changes, notSearched),
          columns: CHANGE_COLUMNS.split(" "),
          rowsOf: changeRows,
        });
      }
      const { items, next } = await takePage(changes, query.limit, now);
      return { ...viewPeriod(filter), changes: items, notSearched, next };
    },
  }),
  route({
    operation: "GET /deployments",
    summary: "List deployments across stacks, newest first",
    role: "reader",
    query: z.object({
      actor,
      commit: z.string().min(1).optional().describe("The start of a commit's hash"),
      outcome: z.enum(OUTCOMES).optional(),
      source: z.enum(SOURCES).optional(),
      ...listing,
    }),
    reply: z.object({ ...periodRead, deployments: z.array(deployment.extend({ stack: z.string() })), next }),
    produces: EXPORT_TYPES,
    async handle({ core, caller, query }) {
      const { now, after } = readCursor(query.cursor, moment, core.now());
      const filter = { ...query, ...parsePeriod(query, now) };
      const deployments = findDeployments(core.history, selectStacks(core.history, caller, query.stack), filter, after);
      if (query.format) {
        const rowsOf = (item: Partial<FleetDeployment>): object[] => [{ ...item.claims, ...item.changes, ...item }];
        return exportReply(query.format, {
          items: exportItems(deployments),
          columns: DEPLOYMENT_COLUMNS.split(" "),
          rowsOf,
        });
      }
      const { items, next } = await takePage(deployments, query.limit, now);
      return { ...viewPeriod(filter), deployments: items, next };
    },
  }),
] as const;
