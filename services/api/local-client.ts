import type { Caller } from "../access/caller.ts";
import type { Core } from "../core.ts";
import { createApp } from "./app.ts";
import { Client } from "./client.ts";

/** A client of the app in this process. Whoever can open the data folder needs no token. */
export function localClient(core: Core, caller: Caller): Client {
  const app = core.use(createApp);
  return new Client(async (path, { method, body, type, signal }) => {
    // As a stream, a large body is passed on without being copied.
    const stream =
      body &&
      new ReadableStream({
        start(controller) {
          controller.enqueue(body);
          controller.close();
        },
      });
    const headers: Record<string, string> = type ? { "content-type": type } : {};
    return app.fetch(
      new Request(`http://localhost${path}`, { method, headers, body: stream, signal, duplex: "half" }),
      { caller },
    );
  });
}
