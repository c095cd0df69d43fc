import { stringifyJson } from "../../model/json.ts";
import { Problem, type ProblemKind } from "../../model/problem.ts";
import { describeFailure, logLine } from "../server-log.ts";

const STATUS: Record<ProblemKind, number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-found": 404,
  conflict: 409,
  "too-large": 413,
  opaque: 422,
  "too-many": 429,
  damaged: 500,
  unavailable: 503,
};

/** A reply that no browser caches, or takes for another type than it is. */
export function reply(body: ConstructorParameters<typeof Response>[0], type: string, status = 200): Response {
  return new Response(body, {
    status,
    headers: { "content-type": type, "cache-control": "no-store", "x-content-type-options": "nosniff" },
  });
}

export function jsonReply(body: unknown, status = 200): Response {
  return reply(stringifyJson(body), "application/json", status);
}

export function errorReply(error: unknown): Response {
  const { kind, message } = asProblem(error);
  const response = jsonReply({ error: { kind, message } }, STATUS[kind]);
  if (kind === "unauthenticated") response.headers.set("www-authenticate", "Bearer");
  if (kind === "too-many") response.headers.set("retry-after", "1");
  return response;
}

/** What a caller may be told about an error. Anything unexpected goes to the server's log. */
export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  logLine(`a request failed: ${describeFailure(error)}`);
  const { code = "" } = error as NodeJS.ErrnoException;
  if (/^(?:SQLITE_(?:FULL|IOERR)|ENOSPC)/.test(code))
    return new Problem("unavailable", "the disk is full or failing; nothing was written");
  if (code.startsWith("SQLITE_BUSY"))
    return new Problem("unavailable", "another process is keeping the data folder busy; try again");
  return new Problem("damaged", "something went wrong in statetape; its log has the details");
}
