import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Problem } from "../../model/problem.ts";
import type { Core } from "../core.ts";
import { paceForRequests } from "../pacer.ts";
import { createApp } from "./app.ts";

const GRACE_MS = 10_000;
const UPLOAD_TIMEOUT_MS = 30 * 60_000;

export interface ServerOptions {
  host: string;
  port: number;
  /** The files of a certificate and its private key, in PEM. */
  tls?: { cert: string; key: string } | undefined;
}

export interface RunningServer {
  url: string;
  /** Stops taking requests, and lets those under way finish. */
  stop(): Promise<void>;
}

export async function startServer(core: Core, { host, port, tls }: ServerOptions): Promise<RunningServer> {
  paceForRequests();
  const listener = getRequestListener(core.use(createApp).fetch as Parameters<typeof getRequestListener>[0]);
  let server: Server;
  try {
    server = tls
      ? createTlsServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) }, listener)
      : createServer(listener);
    server.requestTimeout = UPLOAD_TIMEOUT_MS;
    // Longer than clients and proxies keep an idle connection, so that it is never closed under their next request.
    server.keepAliveTimeout = 120_000;
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw new Problem("unavailable", `cannot serve on ${host}:${port}: ${(error as Error).message}`);
  }
  const address = server.address() as AddressInfo;
  return {
    url: `${tls ? "https" : "http"}://${address.family === "IPv6" ? `[${address.address}]` : address.address}:${address.port}`,
    async stop() {
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      core.stopping.abort();
      await once(server.close(), "close");
      clearInterval(sweep);
      clearTimeout(deadline);
    },
  };
}
