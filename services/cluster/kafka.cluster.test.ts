import { randomBytes, randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import kafkajs from "kafkajs";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { generateStates } from "../../bench/history.ts";
import { exampleFolder, folderWith, onCleanUp, openApp, run, serve, statetape } from "../../test/harness.ts";
import { canStartBroker, SASL, startBroker } from "../../test/kafka.ts";
import { describeLogContract } from "../../test/log-contract.ts";
import { stateOf } from "../../test/states.ts";
import { describeWith } from "../../test/tools.ts";
import { Draft } from "../log/draft.ts";
import { Kafka } from "./kafka.ts";
import { partitionOf, toMessages } from "./messages.ts";

const available = canStartBroker();
if (!available && process.env.CI) throw new Error("the cluster tests need Docker, or Java and scripts/kafka.sh");
if (!available) console.warn("Skipping the cluster tests: they need Docker, or Java and scripts/kafka.sh.");

const env = { STATETAPE_KEY: randomBytes(32).toString("hex"), STATETAPE_KAFKA_PASSWORD: SASL.password };
const PARTITIONS = 3;
const eventually = (check) => vi.waitFor(check, { timeout: 90_000, interval: 200 });
let broker;

function newCluster(more) {
  const kafka = { brokers: [broker.address], topic: `log-${randomUUID()}`, partitions: PARTITIONS, ...more };
  const args = ["--config", join(folderWith({ "statetape.yaml": { kafka } }), "statetape.yaml")];
  const open = (options) => openApp({ config: { kafka }, env, ...options });
  return { topic: kafka.topic, args, open, serve: (data) => serve({ data, args, env }) };
}

async function withAdmin(work) {
  const admin = new kafkajs.Kafka({ brokers: [broker.address], logLevel: kafkajs.logLevel.NOTHING }).admin();
  await admin.connect();
  return work(admin).finally(() => admin.disconnect());
}

async function rawKafka() {
  const kafka = new Kafka({ brokers: [broker.address] });
  await kafka.connect();
  return kafka;
}

const headsOf = ({ core }) => core.history.store.heads().map(({ name, head }) => `${name} ${head.toString("hex")}`);
const backendOf =
  (node, token, stack) =>
  (method, body, query = "") =>
    fetch(`${node.url}/tf/${stack}${query}`, {
      method,
      body,
      headers: { authorization: `Bearer ${token}` },
      signal: AbortSignal.timeout(30_000),
    });

describe.skipIf(!available)("on Kafka", { timeout: 300_000 }, () => {
  beforeAll(async () => {
    broker = await startBroker();
    onCleanUp(() => broker.remove());
  });

  describeLogContract("Kafka", () => {
    const cluster = newCluster({
      brokers: [broker.secureAddress],
      tls: { ca: broker.ca },
      sasl: { mechanism: SASL.mechanism, username: SASL.username },
    });
    return Promise.all([cluster.open(), cluster.open()]);
  });

  test.each([
    [{ "retention.ms": "604800000" }, "retention.ms is 604800000"],
    [{ "retention.ms": "-1", "cleanup.policy": "compact" }, "cleanup.policy is compact"],
  ])("refuses a topic with %j", async (settings, cause) => {
    const { topic, open } = newCluster();
    const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value }));
    await withAdmin((admin) => admin.createTopics({ waitForLeaders: false, topics: [{ topic, configEntries }] }));
    await expect(open()).rejects.toThrow(cause);
  });

  test("refuses a wrong key, no key, a missing configuration, and a changed partition count", async () => {
    const { topic, open } = newCluster();
    const { core, data } = await open();
    await core.close();
    await expect(open({ env: { STATETAPE_KEY: randomBytes(32).toString("hex") } })).rejects.toThrow(
      "the master key is wrong",
    );
    await expect(open({ env: {} })).rejects.toThrow("given the same key");
    await expect(openApp({ data, env })).rejects.toThrow("node of a cluster");
    await withAdmin((admin) => admin.createPartitions({ topicPartitions: [{ topic, count: PARTITIONS + 1 }] }));
    await eventually(() => expect(open()).rejects.toThrow("partition count has changed"));
    await expect(open({ data })).rejects.toThrow("with 3 partitions");
  });

  test("a node refuses a topic that was deleted and made again, whether it is shorter or longer", async () => {
    const { topic, open } = newCluster({ partitions: 1 });
    const [stopped, running] = await Promise.all([open(), open()]);
    for (const serial of [1, 2, 3, 4, 5]) await running.write("app", stateOf({}, { serial }));
    await stopped.core.log.transport.catchUp();
    await stopped.core.close();
    await withAdmin((admin) => admin.deleteTopics({ topics: [topic] }));
    await eventually(async () => expect(await withAdmin((admin) => admin.listTopics())).not.toContain(topic));

    const fresh = await open();
    await eventually(() => expect(running.core.log.transport.catchUp()).rejects.toThrow("lost history"));
    await expect(open({ data: stopped.data })).rejects.toThrow("is shorter than this node's copy");
    await running.core.close();
    for (let serial = 1; serial < 10; serial++) await fresh.write("app", stateOf({}, { serial }));
    await expect(open({ data: stopped.data })).rejects.toThrow("differs from this node's copy");
    await fresh.core.close();
  });

  test("a 100 MB state is visible only when whole, and a writer that dies half-way leaves nothing", async () => {
    const { topic, open } = newCluster();
    const [a, b] = await Promise.all([open(), open()]);
    await a.write("big", stateOf({}));
    const draft = new Draft(a.core.history.stack("big"), "dead", 0);
    draft.add({ type: "state.refused", data: { reason: "", size: 0 }, raw: draft.attach(randomBytes(3e6), "").ref });
    const kafka = await rawKafka();
    for (const message of toMessages(draft.seal(a.core.history.store.masterKey), PARTITIONS).slice(0, -1)) {
      await kafka.produce(topic, partitionOf("big", PARTITIONS), [message]);
    }
    await kafka.close();
    await b.core.log.transport.catchUp();
    expect(b.core.history.stack("big").version).toBe(draft.stream.version);

    const big = stateOf(
      Object.fromEntries(
        Array.from({ length: 1500 }, (_, i) => [`a_b.x[${i}]`, { blob: randomBytes(50_000).toString("base64") }]),
      ),
      { serial: 2 },
    );
    await a.write("big", big);
    expect((await (await b.client.send("/tf/big", { method: "GET" })).text()) === big).toBe(true);
    expect(b.core.db.$client.prepare("select count(*) from chunks").pluck().get()).toBe(0);
    await Promise.all([a.core.close(), b.core.close()]);
  });

  test("a log moves to Kafka and back with its hashes, an empty node catches up, and Kafka holds no clear secret", async () => {
    const { topic, args, open } = newCluster();
    const embedded = await openApp({ env });
    await embedded.import("shop", exampleFolder());
    await embedded.import("many", folderWith({ ...[...generateStates({ resources: 30, deployments: 20 })] }));
    await embedded.client.call("DELETE /stacks/{stack}", { params: { stack: "many" }, query: { confirm: "many" } });
    const heads = headsOf(embedded);
    await embedded.core.close();
    await expect(open({ data: embedded.data })).rejects.toThrow("cluster join");
    expect(await statetape(["cluster", "join", "--data", embedded.data, ...args], { env })).toMatchObject({
      status: 0,
    });

    const data = folderWith();
    expect(await statetape(["cluster", "leave", "--data", data, ...args], { env })).toMatchObject({ status: 0 });
    const back = await openApp({ data, env });
    expect(headsOf(back)).toEqual(heads);
    expect(await back.client.call("POST /verify")).toMatchObject({ ok: true });
    expect(await back.client.call("GET /stacks/{stack}", { params: { stack: "shop" } })).toMatchObject({
      deployments: 15,
    });

    const [kafka, seen] = [await rawKafka(), []];
    const total = (await kafka.range(topic)).reduce((sum, { end }) => sum + end, 0);
    await kafka.read(topic, PARTITIONS, { from: () => 0, take: (_, messages) => seen.push(...messages) });
    await eventually(() => expect(seen).toHaveLength(total));
    await kafka.close();
    expect(Buffer.concat(seen.map(({ value }) => value)).toString("latin1")).not.toMatch(/CANARY|aws_instance/);
  });

  describeWith(["tofu"], "with real applies", () => {
    test("runs through different nodes take turns and see each other's state, and a revoked token works nowhere", async () => {
      const cluster = newCluster();
      const first = await cluster.serve();
      const nodes = [first, await cluster.serve()];
      const token = (
        await statetape(["token", "create", "ci", "--role", "deployer"], { env: first.env })
      ).stdout.trim();
      const inside = join(folderWith(), "inside");
      // The folder can be made only by one run at a time.
      const main = `terraform {\n backend "http" {}\n}\nvariable "v" {}\nresource "terraform_data" "a" {\n triggers_replace = var.v\n provisioner "local-exec" { command = "mkdir ${inside} && sleep 0.3 && rmdir ${inside}" }\n}`;
      await Promise.all(
        nodes.map(async ({ url }, index) => {
          const address = `${url}/tf/shared`;
          const options = {
            cwd: folderWith({ "main.tf": main }),
            env: {
              TF_HTTP_ADDRESS: address,
              TF_HTTP_LOCK_ADDRESS: address,
              TF_HTTP_UNLOCK_ADDRESS: address,
              TF_HTTP_USERNAME: "ci",
              TF_HTTP_PASSWORD: token,
            },
          };
          await run("tofu", ["init"], options);
          for (const round of [1, 2, 3]) {
            const result = await run(
              "tofu",
              ["apply", "-auto-approve", "-lock-timeout=120s", `-var=v=${index}-${round}`],
              options,
            );
            expect(result.status, result.stderr).toBe(0);
          }
        }),
      );
      const { deployments } = (await statetape(["deployments", "shared", "--json"], { env: first.env })).json();
      expect(deployments.map(({ serial }) => serial)).toEqual([1, 2, 3, 4, 5, 6]);
      await statetape(["token", "revoke", "ci"], { env: first.env });
      expect((await backendOf(nodes[1], token, "shared")("GET")).status).toBe(401);
      await Promise.all(nodes.map((node) => node.stop()));
    });
  });

  test("work is shared out, and taken over when a node goes", async () => {
    const { open } = newCluster();
    const nodes = await Promise.all([open(), open()]);
    const keys = Array.from({ length: 100 }, (_, i) => `stack-${i}`);
    const owned = ({ core }) => keys.filter((key) => core.owns(key));
    await Promise.all(nodes.map(({ core }) => core.startJobs()));
    await eventually(() => {
      expect(nodes.flatMap(owned).sort()).toEqual(keys.toSorted());
      expect(Math.min(...nodes.map((node) => owned(node).length))).toBeGreaterThan(30);
    });
    const tookOver = vi.fn();
    nodes[0].core.takeovers.add(tookOver);
    await nodes[1].core.close();
    await eventually(() => expect(owned(nodes[0])).toEqual(keys));
    expect(tookOver).toHaveBeenCalled();
    await nodes[0].core.close();
  });

  test("through a killed node, a restarted broker and a paused node, no write is lost or doubled and no locks overlap", async () => {
    const cluster = newCluster();
    const nodes = [await cluster.serve()];
    nodes.push(await cluster.serve(), await cluster.serve());
    const [{ token }] = nodes;
    const [acknowledged, faults] = [[], []];
    let [running, holder] = [true, undefined];

    // Like the tools, a writer repeats a request until it has an answer; here it also moves on to the next node.
    const writer = async (turn) => {
      const insist = async (...request) => {
        for (;;) {
          const response = await backendOf(nodes[turn++ % 3], token, "counter")(...request).catch(() => undefined);
          const text = await response?.text().catch(() => undefined);
          if (text !== undefined && response.status < 500) return { status: response.status, text };
          await setTimeout(100);
        }
      };
      while (running) {
        const id = randomUUID();
        const lock = JSON.stringify({ ID: id, Who: "writer" });
        const attempt = await insist("LOCK", lock);
        if (attempt.status !== 200) {
          await setTimeout(30);
          continue;
        }
        if (holder) faults.push(`${id} and ${holder} overlap`);
        holder = id;
        const read = await insist("GET");
        const serial = read.status === 404 ? 1 : JSON.parse(read.text).serial + 1;
        if (serial !== acknowledged.length + 1) faults.push(`read a stale state before serial ${serial}`);
        if ((await insist("POST", stateOf({ "a_b.x": { id } }, { serial }), `?ID=${id}`)).status === 200)
          acknowledged.push(id);
        holder = undefined;
        await insist("UNLOCK", lock);
      }
    };
    const writers = [0, 1, 2].map(writer);
    const progress = async () => {
      const target = acknowledged.length + 8;
      await eventually(() => expect(acknowledged.length).toBeGreaterThan(target));
    };

    await progress();
    await nodes[1].stop("SIGKILL");
    await progress();
    nodes[1] = await cluster.serve(nodes[1].data);

    await broker.kill();
    const send = backendOf(nodes[0], token, "other");
    const refusals = await Promise.all([send("GET"), send("LOCK", '{"ID":"x"}'), send("POST", stateOf({}))]);
    expect(refusals.map(({ status }) => status)).toEqual([503, 503, 503]);
    expect(await statetape(["state", "counter"], { env: nodes[0].env })).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("may be stale"),
    });
    await broker.start();
    await progress();

    nodes[2].child.kill("SIGSTOP");
    await setTimeout(14_000);
    nodes[2].child.kill("SIGCONT");
    await progress();
    running = false;
    await Promise.all(writers);

    expect(faults).toEqual([]);
    const ask = async (node, ...args) =>
      (await statetape([...args, "--json"], { env: { ...node.env, STATETAPE_TOKEN: token } })).json();
    const logs = await Promise.all(nodes.map((node) => ask(node, "log", "counter")));
    expect(logs.slice(1)).toEqual([logs[0], logs[0]]);
    const { changes } = await ask(nodes[2], "history", "counter", "a_b.x");
    expect(changes.map(({ attributes }) => attributes[0].after).reverse()).toEqual(acknowledged);
    expect(logs[0].events.filter(({ type }) => type === "state.written")).toHaveLength(acknowledged.length);
    for (const node of nodes) expect(await ask(node, "verify")).toMatchObject({ ok: true });
  });
});
