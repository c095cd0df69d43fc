// A cluster beside one machine, with a real broker on this machine that has one replica of each partition.
// The slow API takes 200 ms a read, each node runs 4 checks at once, and every stack is always due.
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Kafka } from "../services/cluster/kafka.ts";
import { startBroker } from "../test/kafka.ts";
import { toolEnv } from "../test/lab.ts";
import { generateStates, historyFolder, STANDARD } from "./history.ts";
import { send } from "./http.ts";
import {
  type Benchmark,
  cpuSeconds,
  duration,
  measured,
  median,
  type Row,
  type Server,
  scratchFolder,
  serve,
  statetape,
  times,
} from "./measure.ts";

type Report = (row: Row) => void;

const PROVIDER = `import { customProvider } from "statetape/engine";
export default customProvider({ name: "slow", settings: { url: { type: "string" } }, resources: { slow_thing: {
  schema: {}, read: async ({ id }, { settings }) => (await (await fetch(settings.url)).text(), { id }), create: () => ({ id: "" }), delete() {} } } });`;
const SLOW_STATE = JSON.stringify({
  version: 4,
  serial: 1,
  lineage: "bench",
  resources: [
    {
      mode: "managed",
      type: "slow_thing",
      name: "a",
      provider: 'provider["statetape.local/custom/slow"]',
      instances: [{ schema_version: 0, attributes: { id: "a" } }],
    },
  ],
});

/** The arguments that configure a new cluster. */
function newCluster(broker: string, settings: object = {}): string[] {
  const folder = scratchFolder();
  writeFileSync(join(folder, "slow.ts"), PROVIDER);
  writeFileSync(
    join(folder, "config.json"),
    JSON.stringify({ kafka: { brokers: [broker], topic: randomUUID() }, ...settings }),
  );
  return ["--config", join(folder, "config.json")];
}

async function bareRoundTrip(broker: string): Promise<number> {
  const [kafka, topic] = [new Kafka({ brokers: [broker] }), randomUUID()];
  await kafka.connect();
  await kafka.ensureTopic(topic, { partitions: 1, replicas: 1, settings: {} }).catch(() => {});
  await setTimeout(1000);
  let arrived = (): void => {};
  await kafka.read(topic, 1, { from: () => 0, take: () => arrived() });
  const trip = (): Promise<unknown> =>
    Promise.all([new Promise<void>((resolve) => (arrived = resolve)), kafka.produce(topic, 0, [randomBytes(1500)])]);
  await median(1000, trip);
  return median(200, trip).finally(() => kafka.close());
}

async function writes(report: Report, broker: string): Promise<void> {
  const trip = await bareRoundTrip(broker);
  const [node, embedded] = [await serve(scratchFolder(), newCluster(broker)), await serve(scratchFolder())];
  for (const resources of [40, 1000]) {
    const states = Array.from(generateStates({ resources, deployments: 301 }), (text) => Buffer.from(text));
    const write = async (server: Server): Promise<number> => {
      const ms = await median(states.length, (round) => send(server, "POST", `/tf/s${resources}`, states[round]));
      await send(server, "GET", `/api/v1/stacks/s${resources}`);
      return ms;
    };
    const [alone, clustered] = [await write(embedded), await write(node)];
    const peer = `embedded ${duration(alone)} + round trip ${duration(trip)}`;
    report({
      measure: `state write, ${resources} resources`,
      statetape: duration(clustered),
      peer,
      ratio: `${times(clustered / (alone + trip))} the time`,
    });
  }
  await setTimeout(10_000);
  const before = cpuSeconds(node.child.pid!);
  await setTimeout(10_000);
  report({
    measure: "an idle node",
    statetape: `${((cpuSeconds(node.child.pid!) - before) * 10).toFixed(1)}% of a core`,
  });
  await Promise.all([node.stop(), embedded.stop()]);
}

async function catchUp(report: Report, broker: string): Promise<void> {
  const [data, cluster] = [scratchFolder(), newCluster(broker)];
  statetape(["--data", data, "import", "s", historyFolder(STANDARD)]);
  const rebuild = measured(["--data", data, "rebuild"]);
  statetape(["--data", data, ...cluster, "cluster", "join"]);
  // A search waits for every projection.
  const { ms, memory } = measured(["--data", scratchFolder(), ...cluster, "find", "--type", "aws_vpc"]);
  report({
    measure: "an empty node catches up, standard history",
    statetape: duration(ms),
    peer: `rebuild ${duration(rebuild.ms)}`,
    ratio: `${times(rebuild.ms / ms)} as fast`,
    memory,
  });
}

async function driftChecks(report: Report, broker: string): Promise<void> {
  let reads = 0;
  const api = createServer(async (_, response) => response.end(await setTimeout(200, `${++reads}`)));
  await once(api.listen(0, "127.0.0.1"), "listening");
  const drift = {
    schedule: "* * * * * *",
    providers: { slow: { url: `http://127.0.0.1:${(api.address() as AddressInfo).port}` } },
  };
  const cluster = newCluster(broker, {
    customProviders: ["./slow.ts"],
    providerLimits: { parallelCalls: 4 },
    stacks: { "*": { drift } },
  });
  const rate = async (): Promise<number> => {
    await setTimeout(10_000);
    const before = reads;
    return setTimeout(15_000).then(() => (reads - before) / 15);
  };
  const first = await serve(scratchFolder(), cluster);
  for (let index = 0; index < 100; index++) await send(first, "POST", `/tf/s${index}`, Buffer.from(SLOW_STATE));
  const one = await rate();
  const second = await serve(scratchFolder(), cluster);
  const two = await rate();
  report({
    measure: "drift checks of a slow API, two nodes",
    statetape: `${two.toFixed(1)} a second`,
    peer: `one node ${one.toFixed(1)}`,
    ratio: times(two / one),
  });
  await Promise.all([first.stop(), second.stop()]);
  api.close();
}

const benchmark: Benchmark = async (report) => {
  Object.assign(toolEnv, { STATETAPE_KEY: randomBytes(32).toString("hex") });
  const broker = await startBroker();
  try {
    for (const measure of [writes, catchUp, driftChecks]) await measure(report, broker.address);
  } finally {
    await broker.remove();
  }
};

export default benchmark;
