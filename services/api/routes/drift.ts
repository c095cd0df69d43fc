import * as z from "zod";
import { STATUSES } from "../../../model/drift/status.ts";
import { stringifyJson } from "../../../model/json.ts";
import { parsePeriod } from "../../../model/time.ts";
import type { Caller } from "../../access/caller.ts";
import { matchesStack } from "../../access/stack-name.ts";
import type { Core } from "../../core.ts";
import type { Question } from "../../drift/queries.ts";
import {
  checkSeries,
  finding,
  REPORT_FORMATS,
  type Result,
  report,
  result,
  rule,
  summary,
} from "../../drift/schemas.ts";
import { ignoreRule, reason } from "../../drift/settings.ts";
import { numericCursor, type PageRequest, pageOfSorted } from "../../history/queries/page.ts";
import { visibleStacks } from "../../history/queries/stacks.ts";
import { reply } from "../replies.ts";
import { route } from "../route.ts";
import { next, paging } from "../schemas.ts";

/** Clients and proxies give up on a reply that stays silent for long. */
const KEEP_ALIVE_MS = 45_000;

const period = { since: z.string().optional(), until: z.string().optional() };
const reportQuery = { ...period, format: z.enum(REPORT_FORMATS).default("json") };
const stackFilter = z.array(z.string()).optional().describe("Names or globs; missing means every stack");
const REPORT_TYPES = ["text/html", "text/markdown", "text/csv"];

interface About {
  core: Core;
  caller: Caller;
  params: { stack: string };
}

const queries = (): Promise<typeof import("../../drift/queries.ts")> => import("../../drift/queries.ts");
const reports = (): Promise<typeof import("../../drift/report/report.ts")> => import("../../drift/report/report.ts");
const decisions = (): Promise<typeof import("../../drift/decisions.ts")> => import("../../drift/decisions.ts");
const question = ({ core, caller, params }: About): Question => ({ core, caller, stack: params.stack });

/** The result after a change, which the stack's channels are told of too. */
async function announced(call: About, version?: number): Promise<Result> {
  const [{ resultOf }, { announceSoon }] = await Promise.all([queries(), import("../../drift/delivery/announce.ts")]);
  const found = await resultOf(question(call), version);
  announceSoon(call.core, call.params.stack);
  return found;
}

/** A slow answer is preceded by white space, which is still one JSON document. */
async function patiently(answer: Promise<Result>): Promise<Result | Response> {
  const wait = async (): Promise<Result | undefined> => {
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<undefined>((resolve) => (timer = setTimeout(resolve, KEEP_ALIVE_MS, undefined)));
    return Promise.race([answer, silence]).finally(() => clearTimeout(timer));
  };
  const body = (): ReadableStream =>
    new ReadableStream({
      start: (controller) => controller.enqueue(Buffer.from(" ")),
      async pull(controller) {
        const found = await wait();
        controller.enqueue(Buffer.from(found ? stringifyJson(found) : " "));
        if (found) controller.close();
      },
    });
  return (await wait()) ?? reply(body(), "application/json");
}

function chosenStacks(core: Core, caller: Caller, globs: string[] | undefined): string[] {
  return visibleStacks(core.history, caller).filter(
    (stack) => globs?.some((glob) => matchesStack(glob, stack)) ?? true,
  );
}

async function renderReport(
  call: Pick<About, "core" | "caller">,
  stacks: string[],
  query: z.output<z.ZodObject<typeof reportQuery>>,
): Promise<Response> {
  const [{ buildReport }, { RENDERERS }] = await Promise.all([reports(), import("../../drift/report/formats.ts")]);
  const built = await buildReport(call.core, call.caller, stacks, parsePeriod(query, call.core.now()));
  const { type, render } = RENDERERS[query.format];
  const response = reply(render(built), type);
  response.headers.set("statetape-drift-status", built.status);
  return response;
}

/** The lists are newest first, so the cursor counts from their old end, where new entries do not shift it. */
function pageOfNewest<T>(all: T[], request: PageRequest): { items: T[]; next: string | undefined } {
  const start = Math.max(0, all.length - (numericCursor(request) ?? all.length));
  const left = all.length - start - request.limit;
  return { items: all.slice(start, start + request.limit), next: left > 0 ? String(left) : undefined };
}

export const driftRoutes = [
  route({
    operation: "GET /stacks/{stack}/drift",
    summary: "Get a stack's latest drift result, without looking again",
    role: "reader",
    query: z.object({
      check: z.coerce.number<string>().int().optional().describe("The version of an earlier check, to get its result"),
    }),
    reply: result,
    handle: async (call) => (await queries()).resultOf(question(call), call.query.check),
  }),
  route({
    operation: "POST /stacks/{stack}/drift/check",
    summary: "Look for drift now, as the configuration file says to",
    role: "deployer",
    reply: result,
    async handle(call) {
      const { checkStack } = await import("../../drift/check.ts");
      return patiently(
        checkStack(call.core, call.params.stack, call.caller.name).then((version) => announced(call, version)),
      );
    },
  }),
  route({
    operation: "POST /stacks/{stack}/drift/record",
    summary: "Record what a plan or a Pulumi refresh saw; an older file gets the result of its own time",
    role: "deployer",
    upload: "The output of `show -json PLANFILE`, or the event log of a Pulumi refresh",
    reply: result,
    async handle(call) {
      const { recordFile } = await import("../../drift/record.ts");
      return announced(call, await recordFile(call.core, call.params.stack, call.caller.name, await call.bytes()));
    },
  }),
  route({
    operation: "GET /stacks/{stack}/drift/findings",
    summary: "List the findings that were open at some time in a period, newest first",
    role: "reader",
    query: z.object({ ...period, ...paging }),
    reply: z.object({ findings: z.array(finding), next }),
    async handle(call) {
      const all = await (await queries()).findingsIn(question(call), parsePeriod(call.query, call.core.now()));
      const { items, next } = pageOfNewest(all, call.query);
      return { findings: items, next };
    },
  }),
  route({
    operation: "GET /stacks/{stack}/drift/checks",
    summary: "List a stack's checks, newest first; those in a row that found the same are one entry",
    role: "reader",
    query: z.object({ ...period, ...paging }),
    reply: z.object({ checks: z.array(checkSeries), next }),
    async handle(call) {
      const all = await (await queries()).checksIn(question(call), parsePeriod(call.query, call.core.now()));
      const { items, next } = pageOfNewest(all, call.query);
      return { checks: items, next };
    },
  }),
  route({
    operation: "POST /stacks/{stack}/drift/accept",
    summary: "Accept an open finding as it is; it opens again if it changes",
    role: "deployer",
    body: z.strictObject({ finding: z.string().describe("Its id or address"), reason }),
    reply: result,
    async handle(call) {
      const { accept } = await import("../../drift/accept.ts");
      await accept(call.core, call.params.stack, call.caller.name, call.body);
      return announced(call);
    },
  }),
  route({
    operation: "GET /stacks/{stack}/drift/rules",
    summary: "List a stack's ignore rules",
    role: "reader",
    reply: z.object({ rules: z.array(rule) }),
    handle: async (call) => ({ rules: await (await queries()).rulesOf(question(call)) }),
  }),
  route({
    operation: "POST /stacks/{stack}/drift/rules",
    summary: "Add an ignore rule",
    role: "deployer",
    body: ignoreRule,
    reply: result.extend({ id: z.string().describe("The rule's") }),
    async handle(call) {
      const id = await (await decisions()).ignore(call.core, call.params.stack, call.caller.name, call.body);
      return { id, ...(await announced(call)) };
    },
  }),
  route({
    operation: "DELETE /stacks/{stack}/drift/rules/{rule}",
    summary: "Lift an ignore rule",
    role: "deployer",
    reply: result,
    async handle(call) {
      await (await decisions()).unignore(call.core, call.params.stack, call.caller.name, call.params.rule);
      return announced(call);
    },
  }),
  route({
    operation: "GET /stacks/{stack}/drift/report",
    summary: "Get a stack's drift report for a period",
    role: "reader",
    query: z.object(reportQuery),
    reply: report,
    produces: REPORT_TYPES,
    handle: (call) => renderReport(call, [call.params.stack], call.query),
  }),
  route({
    operation: "GET /drift",
    summary: "Get each stack's drift status",
    role: "reader",
    query: z.object({ stack: stackFilter, ...paging }),
    reply: z.object({ status: z.enum(STATUSES).describe("Of all pages"), stacks: z.array(summary), next }),
    async handle({ core, caller, query }) {
      const { summariesOf, worstOf } = await reports();
      const all = await summariesOf(core, caller, chosenStacks(core, caller, query.stack).sort());
      const { items, next } = pageOfSorted(all, query, ({ stack }) => stack);
      return { status: worstOf(all), stacks: items, next };
    },
  }),
  route({
    operation: "GET /drift/report",
    summary: "Get the fleet's drift report for a period",
    role: "reader",
    query: z.object({ stack: stackFilter, ...reportQuery }),
    reply: report,
    produces: REPORT_TYPES,
    handle: (call) => renderReport(call, chosenStacks(call.core, call.caller, call.query.stack), call.query),
  }),
  route({
    operation: "GET /metrics",
    summary: "Get the drift metrics for Prometheus",
    role: "reader",
    produces: ["text/plain"],
    async handle({ core, caller }) {
      const registry = await (await import("../../drift/metrics.ts")).driftMetrics(core, caller);
      return reply(await registry.metrics(), registry.contentType);
    },
  }),
] as const;
