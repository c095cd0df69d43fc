// A real Apache Kafka broker in KRaft mode: in a container where there is a Docker engine, and otherwise on Java.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { makeCertificate } from "./certificate.ts";
import { LAB } from "./lab.ts";
import { freePorts } from "./ports.ts";

const IMAGE = "apache/kafka:4.1.0";
const JARS = join(LAB, "kafka");
export const SASL = { mechanism: "plain", username: "statetape", password: "a-test-password" };

const hasDocker = () => existsSync("/var/run/docker.sock") && spawnSync("docker", ["info"]).status === 0;
export const canStartBroker = () => hasDocker() || (existsSync(JARS) && spawnSync("java", ["-version"]).status === 0);

/** `address` is in plain text, and `secureAddress` needs TLS with `ca`, and `SASL`. */
export async function startBroker() {
  const folder = mkdtempSync(join(tmpdir(), "statetape-kafka-"));
  const [port, securePort, controllerPort] = await freePorts(3);
  const { cert, pem } = makeCertificate(folder);
  const settings = (host, root) => ({
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.quorum.voters": `1@127.0.0.1:${controllerPort}`,
    "controller.listener.names": "CONTROLLER",
    listeners: `PLAINTEXT://${host}:${port},SECURE://${host}:${securePort},CONTROLLER://127.0.0.1:${controllerPort}`,
    "advertised.listeners": `PLAINTEXT://127.0.0.1:${port},SECURE://localhost:${securePort}`,
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT",
    "listener.name.secure.sasl.enabled.mechanisms": "PLAIN",
    "listener.name.secure.plain.sasl.jaas.config": `org.apache.kafka.common.security.plain.PlainLoginModule required user_${SASL.username}="${SASL.password}";`,
    "ssl.keystore.type": "PEM",
    "ssl.keystore.location": `${root}/both.pem`,
    "log.dirs": `${root}/data`,
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.enable": false,
  });
  const properties = (host, root) =>
    Object.entries(settings(host, root))
      .map(([name, value]) => `${name}=${value}\n`)
      .join("");
  writeFileSync(join(folder, "both.pem"), pem);
  const broker = hasDocker()
    ? await inContainer(properties("0.0.0.0", "/tmp"), pem, [port, securePort])
    : onJava(properties("127.0.0.1", folder), folder);
  const start = async () => {
    await broker.start();
    for (let attempt = 0; !(await isOpen(port)); attempt++) {
      if (attempt === 900) throw new Error("the broker did not start");
      await setTimeout(200);
    }
  };
  await start();
  return {
    address: `127.0.0.1:${port}`,
    secureAddress: `localhost:${securePort}`,
    ca: cert,
    start,
    kill: broker.kill,
    async remove() {
      await broker.remove();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

const FORMAT = ["format", "--ignore-formatted", "--cluster-id", "c3RhdGV0YXBlLXRlc3RzMQ", "--config"];

function onJava(properties, folder) {
  const file = join(folder, "server.properties");
  writeFileSync(file, properties);
  const java = ["-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", join(JARS, "*")];
  execFileSync("java", [...java, "kafka.tools.StorageTool", ...FORMAT, file], { stdio: "pipe" });
  let [child, closed] = [];
  const kill = async () => {
    child.kill("SIGKILL");
    await closed;
  };
  const start = () => {
    child = spawn("java", [...java, "kafka.Kafka", file], { stdio: "ignore" });
    closed = once(child, "close");
  };
  process.on("exit", () => child.kill("SIGKILL"));
  return { start, kill, remove: kill };
}

/** The container only idles, so that the broker in it can be killed and started again on the same data and ports. */
async function inContainer(properties, pem, ports) {
  const { GenericContainer, Wait } = await import("testcontainers");
  const container = await new GenericContainer(IMAGE)
    .withExposedPorts(...ports.map((port) => ({ container: port, host: port })))
    .withCopyContentToContainer([
      { content: properties, target: "/tmp/server.properties", mode: 0o644 },
      { content: pem, target: "/tmp/both.pem", mode: 0o644 },
    ])
    .withEntrypoint(["sh", "-c", "echo ready; sleep 86400"])
    .withWaitStrategy(Wait.forLogMessage("ready"))
    .start();
  await container.exec(["/opt/kafka/bin/kafka-storage.sh", ...FORMAT, "/tmp/server.properties"]);
  const awaitBroker = `/opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server 127.0.0.1:${ports[0]}`;
  return {
    start: () =>
      container.exec([
        "sh",
        "-c",
        `/opt/kafka/bin/kafka-server-start.sh -daemon /tmp/server.properties; ${awaitBroker}`,
      ]),
    kill: () => container.exec(["pkill", "-9", "-f", "kafka.Kafka"]),
    remove: () => container.stop(),
  };
}

function isOpen(port) {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
