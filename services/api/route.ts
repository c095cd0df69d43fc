import type { z } from "zod";
import type { Role } from "../../model/events.ts";
import type { Caller } from "../access/caller.ts";
import type { Core } from "../core.ts";

export type Operation = `${"GET" | "POST" | "PUT" | "DELETE"} /${string}`;

/** The names in braces in an operation's path. */
export type Params<Op> = Op extends `${string}{${infer Name}}${infer Rest}`
  ? Record<Name, string> & Params<Rest>
  : unknown;

export interface Call<Op, Query, Body> {
  core: Core;
  caller: Caller;
  params: Params<Op>;
  query: Query;
  body: Body;
  request: Request;
  /** Reads the body of a route that has `upload`. The limit is that of one file, unless it is given. */
  bytes(limit?: number): Promise<Buffer>;
}

/** One definition gives a route its access rule, validation, OpenAPI entry and client types. */
export interface Route<
  Op extends Operation = Operation,
  Query extends z.ZodObject = z.ZodObject,
  Body extends z.ZodType = z.ZodType,
  Reply extends z.ZodType = z.ZodType,
> {
  /** Its method and its path under `/api/v1`. A `{stack}` in the path is checked against the caller's stacks. */
  operation: Op;
  summary: string;
  /** The least role that may call it. */
  role: Role;
  query?: Query;
  /** A JSON body. */
  body?: Body;
  /** Describes a body that is a file. */
  upload?: string;
  /** A JSON reply. */
  reply?: Reply;
  /** The media types of replies that the handler returns as a `Response`. */
  produces?: string[];
  handle(call: Call<Op, z.output<Query>, z.output<Body>>): Answer<Reply> | Promise<Answer<Reply>>;
}

type Answer<Reply extends z.ZodType> = z.input<Reply> | Response;

export function route<
  const Op extends Operation,
  Query extends z.ZodObject = z.ZodObject<Record<never, never>>,
  Body extends z.ZodType = z.ZodUndefined,
  Reply extends z.ZodType = z.ZodNever,
>(definition: Route<Op, Query, Body, Reply>): Route<Op, Query, Body, Reply> {
  return definition;
}
