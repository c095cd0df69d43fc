// Queries, through HTTP, against a server that has answered once before.
// 1. `find --ever` on the standard history, against one run of jq over its state files. Both must give the same
//    addresses at the same deployments.
// 2. The p95 of four queries on 200 stacks with a million events, against its value at a tenth of that size. A tenth
//    is taken both ways (20 of the stacks; all 200 with a tenth of the deployments), and the faster one is the peer.
//    A stack has 100 resources and 50 deployments; each refreshes all of them, which makes most events, and changes 5.
//    Stacks, resources and deployments are picked at random, the same for each server, which take turns.
// 3. The state backend's latency (lock, write a changed 50-resource state, unlock; each request timed) while the
//    server is idle, and while it runs a long query, an import and a replay of the standard history.
// BENCH_SCALE=0.05 makes everything smaller, to check the benchmark itself.

import { deepStrictEqual, ok } from "node:assert";
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import type { Client } from "../services/api/client.ts";
import { Core } from "../services/core.ts";
import { importRuns } from "../services/record/import/importer.ts";
import type { ImportedRun } from "../services/record/import/run.ts";
import { generateStates, historyFolder, STANDARD } from "./history.ts";
import {
  type Benchmark,
  CLI,
  duration,
  exec,
  median,
  type Row,
  type Server,
  scratchFolder,
  serve,
  statetape,
  times,
  timings,
} from "./measure.ts";

type Report = (row: Row) => void;

const SCALE = Number(process.env.BENCH_SCALE ?? 1);
const HISTORY = { ...STANDARD, deployments: Math.ceil(STANDARD.deployments * SCALE) };
const FLEET = { stacks: 10 * Math.ceil(20 * SCALE), resources: 100, deployments: 50, churn: 0.05 };
const ROUNDS = 300;

const OPEN_RULES = `.serial as $serial | .resources[] | select(.instances[0].attributes.cidr_ipv4 == "0.0.0.0/0")
  | "\\(.type).\\(.name)@\\($serial)"`;

const benchmark: Benchmark = async (report) => {
  const [folder, data] = [historyFolder(HISTORY), scratchFolder()];
  statetape(["--data", data, "import", "standard", folder]);
  const server = await serve(data);
  await findAgainstJq(report, server, folder);
  await backendLatency(report, server, folder);
  await server.stop();
  await growth(report);
};

export default benchmark;

async function findAgainstJq(report: Report, { client }: Server, folder: string): Promise<void> {
  const find = () => client.all("GET /find", "resources", { query: { where: ["cidr_ipv4=0.0.0.0/0"], ever: true } });
  const found = (await find()).resources.flatMap(({ address, from, to }) =>
    Array.from({ length: to - from + 1 }, (_, index) => `${address}@${from + index}`),
  );
  const ours = await median(21, find);
  const files = readdirSync(folder).flatMap((name) => (name.endsWith(".tfstate") ? join(folder, name) : []));
  let output = "";
  const peer = await median(1, () => (output = exec("jq", ["-r", OPEN_RULES, ...files])));
  deepStrictEqual(found.sort(), output.trimEnd().split("\n").sort());
  report({
    measure: "find over all time",
    statetape: duration(ours),
    peer: `jq ${duration(peer)}`,
    ratio: `${times(peer / ours)} faster`,
  });
}

async function backendLatency(report: Report, { url, token, client }: Server, folder: string): Promise<void> {
  const env = { ...process.env, STATETAPE_SERVER: url, STATETAPE_TOKEN: token };
  const cli = (...args: string[]): Promise<unknown> =>
    promisify(execFile)(process.execPath, [CLI, ...args], { env, maxBuffer: 2 ** 30 }).catch((error) =>
      ok(error.code === 2, error),
    );
  const loads: Record<string, () => Promise<unknown>> = {
    idle: () => setTimeout(3000),
    "an export of every change": () => cli("changes", "--stack", "standard", "--format", "csv"),
    "an import": () => cli("import", "again", folder),
    "a replay": () =>
      cli("replay", "aws/no-open-ssh", "aws/no-instance-in-public-subnet", "--stack", "standard", "--json"),
  };
  const states = generateStates({ resources: 50, deployments: Number.POSITIVE_INFINITY });
  let idle: number | undefined;
  for (const [name, load] of Object.entries(loads)) {
    const latencies = await deployDuring(client, states, load());
    idle ??= p95(latencies);
    report({
      measure: `state backend p95, ${name === "idle" ? name : `during ${name}`}`,
      statetape: `${duration(p95(latencies))} (longest ${duration(latencies.at(-1)!)})`,
      ...(name !== "idle" && { peer: `idle ${duration(idle)}`, ratio: times(p95(latencies) / idle) }),
    });
  }
}

async function deployDuring(client: Client, states: Iterator<string>, load: Promise<unknown>): Promise<number[]> {
  const latencies: number[] = [];
  const lock = '{"ID":"bench"}';
  const over = load.then(() => true);
  do {
    for (const [method, body] of [
      ["LOCK", lock],
      ["POST", states.next().value],
      ["UNLOCK", lock],
    ]) {
      const start = performance.now();
      const response = await client.send("/tf/live?ID=bench", { method, body: Buffer.from(body) });
      ok(response.ok, await response.text());
      latencies.push(performance.now() - start);
    }
  } while (!(await Promise.race([over, setTimeout(20, false)])));
  return latencies.sort((a, b) => a - b);
}

interface Fleet {
  server: Server;
  events: number;
  deployments: number;
  /** For each stack, the addresses and ids of its first resources. */
  resources: { address: string; id: string }[][];
}

async function growth(report: Report): Promise<void> {
  const full = await buildFleet(FLEET);
  const tenths = [
    await buildFleet({ ...FLEET, stacks: FLEET.stacks / 10 }),
    await buildFleet({ ...FLEET, deployments: FLEET.deployments / 10 }),
  ];
  for (const [name, ask] of Object.entries(QUERIES)) {
    const fleets = [full, ...tenths].map((fleet) => ({ fleet, latencies: [] as number[] }));
    for (let round = -ROUNDS / 10; round < ROUNDS; round++) {
      for (const { fleet, latencies } of fleets) {
        const [time] = await timings(1, async () =>
          ok((await ask(fleet.server.client, pick(fleet, round))).length > 0),
        );
        if (round >= 0) latencies.push(time!);
      }
    }
    const [ours, ...peers] = fleets.map(({ latencies }) => p95(latencies.sort((a, b) => a - b))) as [
      number,
      ...number[],
    ];
    report({
      measure: `${name}, p95 on ${FLEET.stacks} stacks and ${full.events} events`,
      statetape: duration(ours),
      peer: `a tenth: ${peers.map(duration).join(" or ")}`,
      ratio: times(ours / Math.min(...peers)),
      memory: full.server.memory(),
    });
  }
  for (const { server } of [full, ...tenths]) await server.stop();
}

interface Target {
  params: { stack: string };
  at: number;
  address: string;
  id: string;
}

const QUERIES: Record<string, (client: Client, picked: Target) => Promise<unknown[]>> = {
  blame: async (client, { params, address }) =>
    (await client.call("GET /stacks/{stack}/blame", { params, query: { address } })).attributes,
  diff: async (client, { params, at }) =>
    (await client.call("GET /stacks/{stack}/diff", { params, query: { from: at - 1, to: at } })).changes,
  "a page of state": async (client, { params, at }) =>
    (await client.call("GET /stacks/{stack}/state", { params, query: { at, limit: 100 } })).resources,
  "search by id": async (client, { id }) => (await client.call("GET /find", { query: { id, ever: true } })).resources,
};

function pick({ resources, deployments }: Fleet, round: number): Target {
  const below = (count: number, salt: number): number =>
    Math.floor(((Math.imul(round + 1000, salt) >>> 0) / 2 ** 32) * count);
  const stack = below(resources.length, 0x9e3779b1);
  const resource = resources[stack]![below(resources[stack]!.length, 0x85ebca6b)]!;
  return { params: { stack: `stack-${stack}` }, at: 2 + below(deployments - 1, 0xc2b2ae35), ...resource };
}

async function buildFleet({ stacks, ...shape }: typeof FLEET): Promise<Fleet> {
  const data = scratchFolder();
  const core = await Core.open({ data });
  // Only while the data is made, which is not measured.
  core.db.$client.pragma("synchronous = OFF");
  const resources: Fleet["resources"] = [];
  for (let stack = 0; stack < stacks; stack++) {
    const states = [...generateStates({ ...shape, seed: stack + 1 })];
    const blocks: Block[] = JSON.parse(states[0]!).resources;
    const all = blocks.map(({ type, name, instances }) => ({
      address: `${type}.${name}`,
      id: instances[0].attributes.id,
    }));
    const addresses = all.map(({ address }) => address);
    await importRuns(
      core,
      `stack-${stack}`,
      "bench",
      states.map((state, day) => runOf(state, day, addresses)),
    );
    resources.push(all.filter(({ address }) => address.startsWith("aws_instance.")));
  }
  const events = core.history.store.heads().reduce((sum, { version }) => sum + version, 0);
  await core.close();
  return { server: await serve(data), events, deployments: shape.deployments, resources };
}

function runOf(state: string, day: number, refreshed: string[]): ImportedRun {
  const time = Date.UTC(2026, 0, 1 + day);
  const common = { "@level": "info", "@timestamp": new Date(time).toISOString() };
  const stream = [
    ...refreshed.map((addr) => ({ ...common, type: "refresh_complete", hook: { resource: { addr } } })),
    { ...common, type: "change_summary", changes: { operation: "apply" } },
  ];
  const files: ImportedRun["files"] = [
    { name: "state", kind: "state", bytes: Buffer.from(state) },
    { name: "stream", kind: "transcript", bytes: Buffer.from(stream.map((line) => JSON.stringify(line)).join("\n")) },
  ];
  return { files, started: time, finished: time, approximate: false };
}

type Block = { type: string; name: string; instances: [{ attributes: { id: string } }] };

function p95(sorted: number[]): number {
  return sorted[Math.floor(sorted.length * 0.95)]!;
}
