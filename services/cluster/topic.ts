import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Problem } from "../../model/problem.ts";
import type { Config } from "../config.ts";
import type { KafkaSettings } from "./area.ts";
import type { Connection, Kafka, TopicSpec } from "./kafka.ts";
import { CHUNK_BYTES } from "./messages.ts";

/** With any other value of one of these, Kafka may drop or reorder what it has acknowledged. */
const KEEPS_HISTORY = {
  "retention.ms": "-1",
  "retention.bytes": "-1",
  "cleanup.policy": "delete",
  "unclean.leader.election.enable": "false",
  // kafkajs has no codec for most of the others.
  "compression.type": "producer",
};

export function connectionOf(
  { brokers, tls, sasl }: KafkaSettings,
  config: Config,
  env: NodeJS.ProcessEnv,
): Connection {
  const password = env.STATETAPE_KAFKA_PASSWORD;
  if (sasl && !password) throw new Problem("invalid", "kafka.sasl needs its password in STATETAPE_KAFKA_PASSWORD");
  const files = Object.entries(tls).map(([name, file]) => [name, readFileSync(config.path(file!))]);
  return {
    brokers,
    ssl: typeof tls === "boolean" ? tls : Object.fromEntries(files),
    sasl: sasl && ({ ...sasl, password } as Connection["sasl"]),
  };
}

/** Creates a topic if need be, and returns how many partitions it has. Refuses one that could lose history. */
export async function prepareTopic(kafka: Kafka, topic: string, partitions: number, brokers: number): Promise<number> {
  const replicas = Math.min(3, brokers);
  const settings = {
    ...KEEPS_HISTORY,
    "min.insync.replicas": String(Math.min(2, replicas)),
    // Kafka trusts its replicas in place of the disk, and one broker has none.
    ...(replicas === 1 && { "flush.messages": "1" }),
    "max.message.bytes": "1048588",
  };
  const found = await onceCreated(async () => {
    const spec = await kafka.ensureTopic(topic, { partitions, replicas, settings });
    return { ...spec, ranges: await kafka.range(topic) };
  });
  const faults = faultsOf(found);
  if (found.ranges.some(({ start }) => start > 0)) faults.push("its oldest messages have been deleted");
  if (faults.length > 0) throw new Problem("invalid", `the topic ${topic} could lose history: ${faults.join("; ")}`);
  return found.partitions;
}

function faultsOf({ replicas, settings }: TopicSpec): string[] {
  const wrong = Object.entries(KEEPS_HISTORY).filter(([name, value]) => settings[name] !== value);
  const faults = wrong.map(([name, value]) => `${name} is ${settings[name]}, and must be ${value}`);
  if (replicas > 1 && Number(settings["min.insync.replicas"]) < 2)
    faults.push("min.insync.replicas must be at least 2");
  if (Number(settings["max.message.bytes"]) < CHUNK_BYTES * 1.1)
    faults.push("max.message.bytes must be at least 1000000");
  return faults;
}

/** Brokers learn of a new topic, and elect its leaders, a moment after it is created. */
async function onceCreated<T>(look: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await look();
    } catch (error) {
      if (attempt === 8) throw error;
      await setTimeout(100 * attempt);
    }
  }
}
