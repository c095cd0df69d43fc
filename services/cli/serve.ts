import { once } from "node:events";
import { relative } from "node:path";
import { Problem } from "../../model/problem.ts";
import { createToken, listTokens } from "../access/tokens.ts";
import { startServer } from "../api/server.ts";
import { type Core, SELF } from "../core.ts";
import type { Invocation } from "./invocation.ts";

export interface ServeOptions {
  host: string;
  port: number;
  tlsCert?: string;
  tlsKey?: string;
  demo?: boolean;
}

/** Runs until it is told to stop, and then lets the requests under way finish. */
export async function serve(cli: Invocation, { host, port, tlsCert, tlsKey, demo }: ServeOptions): Promise<void> {
  if (Boolean(tlsCert) !== Boolean(tlsKey)) throw new Problem("invalid", "give both --tls-cert and --tls-key");
  const core = await cli.core();
  const suggestions = demo ? await (await import("../demo/demo.ts")).loadDemo(core) : [];
  const signalled = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  await core.startJobs();
  const server = await startServer(core, {
    host,
    port,
    tls: tlsCert && tlsKey ? { cert: tlsCert, key: tlsKey } : undefined,
  });
  try {
    const token = await firstToken(core);
    const data = relative(".", core.folder).startsWith("..") ? core.folder : relative(".", core.folder) || ".";
    cli.print({ url: server.url, token }, ({ url }) => [
      `statetape is serving ${url} from ${data}`,
      "",
      token
        ? "Sign in there with this admin token, which is shown only once. For the CLI:"
        : "Sign in there with a token. To make one for the CLI too:",
      `  export STATETAPE_SERVER=${url}`,
      `  export STATETAPE_TOKEN=${token ?? `$(npx statetape --data ${data} token create me --role admin)`}`,
      ...(suggestions.length > 0
        ? ["", "Then try:", ...suggestions.map((command) => `  npx statetape ${command}`)]
        : []),
    ]);
    await signalled;
  } finally {
    await server.stop();
  }
}

async function firstToken(core: Core): Promise<string | undefined> {
  if (listTokens(core).length > 0) return undefined;
  return (await createToken(core, SELF, { name: "admin", role: "admin" })).token;
}
