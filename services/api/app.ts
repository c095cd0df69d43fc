import type { IncomingMessage } from "node:http";
import { type Context, Hono } from "hono";
import * as z from "zod";
import { parseJson } from "../../model/json.ts";
import { about, Problem } from "../../model/problem.ts";
import { authorize, type Caller } from "../access/caller.ts";
import { checkStackName } from "../access/stack-name.ts";
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import { validate } from "../validate.ts";
import { mountWeb } from "../web/mount.ts";
import { Admission } from "./admission.ts";
import { authenticate } from "./authenticate.ts";
import { MAX_JSON_BYTES, maxFileBytes, readBody } from "./body.ts";
import { STALE_HEADER } from "./client.ts";
import { errorReply, jsonReply } from "./replies.ts";
import type { Route } from "./route.ts";
import { ROUTES } from "./routes.ts";
import { serveStateBackend } from "./state-backend.ts";

const API_PREFIX = "/api/v1";

/** `incoming` comes from Node's server. `caller` is set only by code in the same process, which owns the data folder. */
export type Env = { Bindings: { incoming?: IncomingMessage; caller?: Caller } };

export function createApp(core: Core): Hono<Env> {
  const app = new Hono<Env>();
  const admission = new Admission();
  const callerOf = async (c: Context<Env>, basic = false): Promise<Caller> =>
    c.env?.caller ?? authenticate(core, c.req.raw, { basic });

  app.get("/healthz", () =>
    core.log.transport.failure ? jsonReply({ status: "stopped" }, 503) : jsonReply({ status: "ok" }),
  );
  app.all("/tf/:stack", async (c) => {
    await core.log.transport.catchUp(SYSTEM, c.req.param("stack"));
    return serveStateBackend(core, await callerOf(c, true), c);
  });
  for (const route of ROUTES as readonly Route[]) {
    const [method, path] = route.operation.split(" ") as [string, string];
    app.on(method, API_PREFIX + path.replace(/\{(\w+)\}/g, ":$1"), async (c) => {
      const isFresh = await catchUp(core, route, c.req.param("stack"));
      const caller = await callerOf(c);
      const serve = (): Promise<Response> => serveRoute(core, caller, route, c);
      const response = await (c.env?.caller ? serve() : admission.admit(caller, serve));
      if (!isFresh) response.headers.set(STALE_HEADER, "true");
      return response;
    });
  }
  app.get(`${API_PREFIX}/openapi.json`, async (c) => {
    await callerOf(c);
    const { describeApi } = await import("./openapi.ts");
    return jsonReply(describeApi(API_PREFIX, ROUTES));
  });
  mountWeb(app, core);
  app.all("*", async (c) => {
    await callerOf(c, c.req.path.startsWith("/tf/"));
    const hint = c.req.path.startsWith("/tf/")
      ? "use /tf/STACK as the address, lock_address and unlock_address"
      : `see ${API_PREFIX}/openapi.json`;
    throw new Problem("not-found", `there is no such route; ${hint}`);
  });
  app.onError(errorReply);
  return app;
}

/** A node that cannot reach the log still answers audit questions, from what it has, and nothing else. */
async function catchUp(core: Core, { role }: Route, stack: string | undefined): Promise<boolean> {
  try {
    await core.log.transport.catchUp(...(stack === undefined ? [] : [SYSTEM, stack]));
    return true;
  } catch (error) {
    if (role !== "reader") throw error;
    return false;
  }
}

async function serveRoute(core: Core, caller: Caller, route: Route, c: Context<Env>): Promise<Response> {
  const params: Record<string, string> = c.req.param();
  authorize(caller, route.role, params.stack === undefined ? undefined : checkStackName(params.stack));
  const read = (limit: number): Promise<Buffer> => readBody(c.req.raw, c.env?.incoming, limit);
  // A misspelt filter must not pass for no filter.
  const query = validate((route.query ?? z.object()).strict(), queryOf(route, c), "the query");
  const text = route.body && new TextDecoder().decode(await read(MAX_JSON_BYTES));
  const body =
    route.body &&
    validate(
      route.body,
      about("the body", () => parseJson(text || "{}")),
      "the body",
    );
  const answer = await route.handle({
    core,
    caller,
    params,
    query,
    body,
    request: c.req.raw,
    bytes: (limit = maxFileBytes(core)) => read(limit),
  });
  return answer instanceof Response ? answer : jsonReply(answer);
}

/** A parameter whose schema is a list may be repeated. */
function queryOf(route: Route, c: Context<Env>): Record<string, string | string[]> {
  const isList = (schema: unknown): boolean =>
    schema instanceof z.ZodArray ||
    ((schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) && isList(schema.unwrap()));
  const entries = Object.entries(c.req.queries());
  return Object.fromEntries(
    entries.map(([name, all]) => [name, all.length > 1 || isList(route.query?.shape[name]) ? all : all[0]!]),
  );
}
