import { Agent, request } from "node:http";
import type { Server } from "./measure.ts";

const agent = new Agent({ keepAlive: true });

/** One request through Node's own client, which adds less to a timing than `fetch`. Returns the reply's chunks. */
export function send(
  { url, token }: Pick<Server, "url" | "token">,
  method: string,
  path: string,
  body?: Buffer,
  headers = {},
): Promise<Buffer[]> {
  return new Promise((resolve, reject) => {
    const options = { method, agent, headers: { authorization: `Bearer ${token}`, ...headers } };
    const outgoing = request(url + path, options, (reply) => {
      const chunks: Buffer[] = [];
      reply.on("data", (chunk) => chunks.push(chunk));
      reply.on("end", () =>
        reply.statusCode === 200 ? resolve(chunks) : reject(new Error(`${path}: ${Buffer.concat(chunks)}`)),
      );
    });
    outgoing.on("error", reject).end(body);
  });
}
