import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import type { Fetch } from "../api/client.ts";

const CONNECT_MS = 10_000;

/** Node's `fetch` gives up on an answer after five minutes, which a drift check or a rebuild can take. */
export const patientFetch: Fetch = async (url, { body, ...options }) => {
  const { request } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  const outgoing = request(url, { ...options, timeout: CONNECT_MS }).end(body);
  outgoing.on("timeout", () => outgoing.socket?.connecting && outgoing.destroy(new Error("the connection timed out")));
  // A server can refuse a body before it has all been sent.
  outgoing.on("error", () => {});
  const [reply] = (await once(outgoing, "response")) as [IncomingMessage];
  const headers = reply.headers as Record<string, string>;
  return new Response(Readable.toWeb(reply) as ReadableStream, { status: reply.statusCode, headers });
};
