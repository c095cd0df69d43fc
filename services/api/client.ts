// The typed client that the CLI and the web UI share. It imports only types from the server.
import type { z } from "zod";
import { parseJson, stringifyJson } from "../../model/json.ts";
import { Problem, type ProblemKind } from "../../model/problem.ts";
import type { Params } from "./route.ts";
import type { ROUTES } from "./routes.ts";

type AnyRoute = (typeof ROUTES)[number];
export type Operation = AnyRoute["operation"];
type RouteOf<Op> = Extract<AnyRoute, { operation: Op }>;
type QueryOf<Op> = z.input<NonNullable<RouteOf<Op>["query"]>>;

export type Reply<Op extends Operation> = z.input<NonNullable<RouteOf<Op>["reply"]>>;

export interface Input<Op extends Operation> {
  params?: Params<Op>;
  query?: { [Name in keyof QueryOf<Op>]?: QueryOf<Op>[Name] | number | boolean };
  body?: z.input<NonNullable<RouteOf<Op>["body"]>>;
  /** The body of a route that takes a file. */
  bytes?: Uint8Array;
  signal?: AbortSignal;
}

/** Carries one request to a server, wherever that is. `path` starts at the root. */
export type Send = (
  path: string,
  init: { method: string; body?: Uint8Array; type?: string; signal?: AbortSignal },
) => Promise<Response>;

/** Marks an answer from a node that cannot reach its cluster's log. */
export const STALE_HEADER = "statetape-stale";

const PAGE = 5000;

export class Client {
  /** Whether any answer so far may have been out of date. */
  sawStale = false;

  constructor(readonly send: Send) {}

  async call<Op extends Operation>(operation: Op, input: Input<Op> = {}): Promise<Reply<Op>> {
    const response = await this.raw(operation, input);
    return parseJson(await response.text(), Number.POSITIVE_INFINITY) as Reply<Op>;
  }

  /** Follows `next`, and joins the pages' `list`. */
  async all<Op extends Operation>(operation: Op, list: keyof Reply<Op>, input: Input<Op> = {}): Promise<Reply<Op>> {
    type Paged = Record<keyof Reply<Op>, unknown[]> & { next?: string };
    const page = async (cursor?: string): Promise<Paged> =>
      (await this.call(operation, { ...input, query: { ...input.query, limit: PAGE, cursor } as never })) as Paged;
    const { next, ...first } = await page();
    const pages = [first as Paged];
    for (let cursor = next; cursor !== undefined; cursor = pages.at(-1)!.next) pages.push(await page(cursor));
    return { ...first, [list]: pages.flatMap((each) => each[list]) } as Reply<Op>;
  }

  /** The response itself, for a reply that is not JSON. A refusal is thrown as a `Problem`. */
  async raw<Op extends Operation>(
    operation: Op,
    { params, query, body, bytes, signal }: Input<Op> = {},
  ): Promise<Response> {
    const [method, template] = operation.split(" ") as [string, string];
    const path = template.replace(/\{(\w+)\}/g, (_, name) =>
      encodeURIComponent((params as Record<string, string>)[name]!),
    );
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query ?? {}))
      for (const item of [value ?? []].flat()) search.append(name, String(item));
    const content =
      body === undefined
        ? { body: bytes, type: bytes && "application/octet-stream" }
        : { body: new TextEncoder().encode(stringifyJson(body)), type: "application/json" };
    const response = await this.send(`/api/v1${path}${search.size > 0 ? `?${search}` : ""}`, {
      method,
      signal,
      ...content,
    });
    this.sawStale ||= response.headers.has(STALE_HEADER);
    if (response.ok) return response;
    const refusal = (await response.json().catch(() => undefined)) as
      | { error?: { kind: ProblemKind; message: string } }
      | undefined;
    throw new Problem(
      refusal?.error?.kind ?? "unavailable",
      refusal?.error?.message ?? `the server answered with status ${response.status}`,
    );
  }
}

export type Fetch = (
  url: string,
  init: Omit<Parameters<Send>[1], "type"> & { headers: Record<string, string> },
) => Promise<Response>;

export function remoteClient(server: string, headers: Record<string, string>, send = fetch as Fetch): Client {
  return new Client(async (path, { type, ...init }) => {
    try {
      return await send(server.replace(/\/+$/, "") + path, {
        ...init,
        headers: { ...headers, ...(type && { "content-type": type }) },
      });
    } catch (error) {
      if (init.signal?.aborted) throw error;
      const { message, code } = error as { message?: string; code?: string };
      throw new Problem("unavailable", `cannot reach the server ${server}: ${message || code}`);
    }
  });
}
