// The only module that knows kafkajs, which is unmaintained.
import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import kafkajs, { type Admin, type Consumer, type KafkaConfig, type Producer } from "kafkajs";
import { NODE } from "./node.ts";
import type { Message } from "./replica.ts";

export type Connection = Pick<KafkaConfig, "brokers" | "ssl" | "sasl">;

export interface TopicSpec {
  partitions: number;
  replicas: number;
  settings: Record<string, string>;
}

export interface Reader {
  /** Where to start in a partition. */
  from(partition: number): number;
  /** Must not throw. */
  take(partition: number, messages: Message[]): void;
}

export interface Share {
  partitions: number[];
  /** The nodes in the group, if they are known. */
  members?: string[] | undefined;
}

/** A node that is silent for this long loses its share of the work. */
export const SESSION_MS = 10_000;
const RETRY = { retries: 3, initialRetryTime: 100, maxRetryTime: 1000 };
const RESTART_MS = 500;

// An idle request queue re-arms its timer about a thousand times a second, for ever.
const queue = createRequire(import.meta.url)("kafkajs/src/network/requestQueue/index.js").prototype;
const schedule = queue.scheduleCheckPendingRequests;
queue.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) schedule.call(this);
};

export class Kafka {
  readonly #client: kafkajs.Kafka;
  readonly #admin: Admin;
  readonly #producer: Producer;
  readonly #consumers = new Set<Consumer>();
  #closed = false;

  constructor(connection: Connection) {
    const config = {
      ...connection,
      clientId: NODE,
      logLevel: kafkajs.logLevel.NOTHING,
      retry: RETRY,
      connectionTimeout: 5000,
    };
    this.#client = new kafkajs.Kafka(config);
    this.#admin = this.#client.admin();
    this.#producer = this.#client.producer({
      allowAutoTopicCreation: false,
      createPartitioner:
        () =>
        ({ message }) =>
          message.partition!,
    });
  }

  async connect(): Promise<{ clusterId: string; brokers: number }> {
    await this.#admin.connect();
    await this.#producer.connect();
    const { clusterId, brokers } = await this.#admin.describeCluster();
    return { clusterId, brokers: brokers.length };
  }

  /** Creates a topic unless it exists, and describes it as it is. */
  async ensureTopic(topic: string, { partitions, replicas, settings }: TopicSpec): Promise<TopicSpec> {
    if (!(await this.#admin.listTopics()).includes(topic)) {
      const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value }));
      await this.#admin.createTopics({
        waitForLeaders: false,
        topics: [{ topic, numPartitions: partitions, replicationFactor: replicas, configEntries }],
      });
    }
    const found = (await this.#admin.fetchTopicMetadata({ topics: [topic] })).topics[0]!.partitions;
    const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic }];
    const entries = (await this.#admin.describeConfigs({ includeSynonyms: false, resources })).resources[0]!
      .configEntries;
    return {
      partitions: found.length,
      replicas: found[0]!.replicas.length,
      settings: Object.fromEntries(entries.map((entry) => [entry.configName, entry.configValue])),
    };
  }

  /** Each partition's first offset, and the offset after its last acknowledged message. */
  async range(topic: string): Promise<{ partition: number; start: number; end: number }[]> {
    const ranges = await this.#admin.fetchTopicOffsets(topic);
    return ranges.map(({ partition, low, high }) => ({ partition, start: Number(low), end: Number(high) }));
  }

  /** Resolves, with the offset after them, once every in-sync replica has the messages. */
  async produce(topic: string, partition: number, values: Buffer[]): Promise<number> {
    const [result] = await this.#producer.send({
      topic,
      acks: -1,
      messages: values.map((value) => ({ partition, value })),
    });
    return Number(result!.baseOffset) + values.length;
  }

  /** Reads every partition until this is closed. kafkajs can only read in a group, so it gets one to itself. */
  read(topic: string, partitions: number, reader: Reader): Promise<void> {
    return this.#consume(
      topic,
      () => `${topic}.node.${randomUUID()}`,
      (consumer) => {
        consumer.on(consumer.events.GROUP_JOIN, () => {
          for (let partition = 0; partition < partitions; partition++)
            consumer.seek({ topic, partition, offset: String(reader.from(partition)) });
        });
        return ({ partition, messages }) =>
          reader.take(
            partition,
            messages.map(({ offset, value }) => ({ offset: Number(offset), value: value ?? Buffer.alloc(0) })),
          );
      },
    );
  }

  /** Joins the group named after a topic, and reports this member's share whenever it is confirmed. */
  share(topic: string, confirm: (share: Share) => void): Promise<void> {
    return this.#consume(
      topic,
      () => topic,
      (consumer) => {
        let share: Share = { partitions: [] };
        const assign = (next: Share): void => {
          share = next;
          confirm(share);
        };
        consumer.on(consumer.events.GROUP_JOIN, async ({ payload }) => {
          const pending: Share = { partitions: [] };
          assign(pending);
          const group = await consumer.describeGroup().catch(() => undefined);
          const members = group?.members.map(({ clientId }) => clientId);
          if (share === pending) assign({ partitions: payload.memberAssignment[topic] ?? [], members });
        });
        consumer.on(consumer.events.HEARTBEAT, () => confirm(share));
        consumer.on(consumer.events.REBALANCING, () => assign({ partitions: [] }));
        return () => {};
      },
    );
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled([...this.#consumers, this.#producer, this.#admin].map((client) => client.disconnect()));
  }

  async #consume(
    topic: string,
    group: () => string,
    setUp: (consumer: Consumer) => (batch: kafkajs.Batch) => void,
  ): Promise<void> {
    const consumer = this.#client.consumer({
      groupId: group(),
      sessionTimeout: SESSION_MS,
      rebalanceTimeout: SESSION_MS,
      heartbeatInterval: 1000,
      maxWaitTimeInMs: 1000,
      allowAutoTopicCreation: false,
      // kafkajs gives up on some errors that a restarted broker causes, so a new consumer takes over after any.
      retry: { ...RETRY, restartOnFailure: async () => false },
    });
    this.#consumers.add(consumer);
    const restart = (): void => {
      if (!this.#consumers.delete(consumer)) return;
      void consumer.disconnect().catch(() => {});
      setTimeout(() => this.#closed || this.#consume(topic, group, setUp), RESTART_MS).unref();
    };
    consumer.on(consumer.events.CRASH, restart);
    const take = setUp(consumer);
    try {
      await consumer.connect();
      await consumer.subscribe({ topic, fromBeginning: true });
      await consumer.run({ autoCommit: false, eachBatch: async ({ batch }) => take(batch) });
      if (this.#closed) await consumer.disconnect();
    } catch {
      restart();
    }
  }
}
