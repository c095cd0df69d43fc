// The state backend beside what the `pg` backend does, which keeps no history: an upsert and a select of the same
// bytes in PostgreSQL with its default settings. Both are on loopback and durable; their rounds alternate.
import { spawn } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { toolEnv } from "../test/lab.ts";
import { freePorts } from "../test/ports.ts";
import { generateStates } from "./history.ts";
import { send } from "./http.ts";
import { type Benchmark, duration, exec, median, megabytes, scratchFolder, serve, times } from "./measure.ts";

const ROUNDS = 101;
const UPSERT = "insert into states (name, data) values ($1, $2) on conflict (name) do update set data = $2";

async function startPostgres(): Promise<{ client: pg.Client; stop(): Promise<void> }> {
  const [folder, [port]] = [scratchFolder(), await freePorts(1)];
  chmodSync(folder, 0o777);
  // PostgreSQL refuses to run as root.
  const options = { env: toolEnv, cwd: folder, ...(process.getuid?.() === 0 && { uid: 65534, gid: 65534 }) };
  exec("initdb", ["--username=bench", "--encoding=UTF8", "--locale=C", join(folder, "data")], options);
  const child = spawn(
    "postgres",
    ["-D", join(folder, "data"), "-h", "127.0.0.1", "-p", `${port}`, "-k", folder],
    options,
  );
  await new Promise((ready) => child.stderr.on("data", (text) => /ready to accept/.test(text) && ready(undefined)));
  const client = new pg.Client({ host: "127.0.0.1", port, user: "bench", database: "postgres" });
  await client.connect();
  await client.query("create table states (name text primary key, data text)");
  return {
    client,
    async stop() {
      await client.end();
      child.kill();
      await once(child, "close");
    },
  };
}

const benchmark: Benchmark = async (report) => {
  const [server, postgres] = [await serve(scratchFolder()), await startPostgres()];
  for (const resources of [40, 1000]) {
    const path = `/tf/s${resources}`;
    const taken = { write: [[], []], read: [[], []] } as Record<string, [number[], number[]]>;
    let size = 0;
    for (const text of generateStates({ resources, deployments: ROUNDS, seed: 3 })) {
      const bytes = Buffer.from(text);
      const headers = { "content-md5": hash("md5", bytes, "base64") };
      size = bytes.length;
      taken.write![0].push(await median(1, () => send(server, "POST", path, bytes, headers)));
      taken.read![0].push(await median(1, () => send(server, "GET", path)));
      // Lets the server fold the write now, and not during the peer's turn.
      await send(server, "GET", `/api/v1/stacks/s${resources}`);
      taken.write![1].push(await median(1, () => postgres.client.query(UPSERT, [path, text])));
      taken.read![1].push(
        await median(1, () => postgres.client.query("select data from states where name = $1", [path])),
      );
    }
    for (const [what, sides] of Object.entries(taken)) {
      const [ours, theirs] = sides.map((side) => side.sort((a, b) => a - b)[ROUNDS >> 1]!) as [number, number];
      const label = size < 1e6 ? `${Math.round(size / 1000)} kB` : megabytes(size);
      report({
        measure: `state ${what}, ${label}`,
        statetape: duration(ours),
        peer: `PostgreSQL ${duration(theirs)}`,
        ratio: `${times(theirs / ours)} as fast`,
        memory: server.memory(),
      });
    }
  }
  await Promise.all([server.stop(), postgres.stop()]);
};

export default benchmark;
