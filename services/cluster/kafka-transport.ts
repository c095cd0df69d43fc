import { EventEmitter, once } from "node:events";
import { Problem } from "../../model/problem.ts";
import type { Commit } from "../log/commit.ts";
import { readSetting, writeSetting } from "../log/settings.ts";
import type { Store } from "../log/store.ts";
import type { Transport } from "../log/transport.ts";
import { describeFailure, logLine } from "../server-log.ts";
import type { KafkaSettings } from "./area.ts";
import { Kafka, SESSION_MS } from "./kafka.ts";
import { CHUNK_BYTES, partitionOf, toMessages } from "./messages.ts";
import { TOPIC, type TransportOptions } from "./open.ts";
import { lostHistory, Replica } from "./replica.ts";
import { connectionOf, prepareTopic } from "./topic.ts";

/** Work is shared out in this many lots. */
const WORK_PARTITIONS = 60;
/** How long a request waits on Kafka without any progress. */
const PATIENCE_MS = 10_000;
/** Joining a group takes a new broker a while. */
const START_PATIENCE_MS = 60_000;

/** The topic is the log, partitioned by stream, and the store is this node's copy of it. */
export class KafkaTransport implements Transport {
  readonly #replica: Replica;
  /** Emits a partition's number, so that one which is stuck is not waited on for as long as others move. */
  readonly #progress = new EventEmitter().setMaxListeners(0);
  readonly #store: Store;
  /** Why this node has stopped folding. To skip a message would be to disagree with the other nodes. */
  failure: Problem | undefined;
  #asking: Promise<unknown> = Promise.resolve();
  #nextAsk: Promise<Map<number, number>> | undefined;
  #work = { partitions: new Set<number>(), confirmed: 0 };
  #members: string[] | undefined;

  private constructor(
    private readonly kafka: Kafka,
    private readonly topic: { name: string; partitions: number; brokers: number },
    private readonly options: TransportOptions,
  ) {
    this.#store = options.store;
    this.#replica = new Replica(options.store, topic.partitions);
  }

  /** Resolves once this node has caught up with the whole topic. */
  static async open(settings: KafkaSettings, options: TransportOptions): Promise<KafkaTransport> {
    const kafka = new Kafka(connectionOf(settings, options.config, options.env));
    try {
      const { clusterId, brokers } = await kafka.connect();
      const partitions = await prepareTopic(kafka, settings.topic, settings.partitions, brokers);
      const transport = new KafkaTransport(kafka, { name: settings.topic, partitions, brokers }, options);
      await transport.#start(`${settings.topic} of the Kafka cluster ${clusterId}, with ${partitions} partitions`);
      return transport;
    } catch (error) {
      await kafka.close();
      throw unreachable(error);
    }
  }

  async append(commit: Commit): Promise<boolean> {
    if (this.failure) throw this.failure;
    const partition = partitionOf(commit.stream, this.topic.partitions);
    const folded = this.#replica.folded(partition);
    const end = await this.#send(partition, toMessages(commit, this.topic.partitions));
    if (end <= folded) this.#stop(lostHistory(partition, "is shorter than"));
    await this.#reach(partition, end, PATIENCE_MS);
    return this.#store.has(commit);
  }

  async catchUp(...streams: string[]): Promise<void> {
    const ends = await patiently(this.#ends());
    const partitions =
      streams.length > 0 ? streams.map((stream) => partitionOf(stream, this.topic.partitions)) : ends.keys();
    for (const partition of partitions) await this.#reach(partition, ends.get(partition)!, PATIENCE_MS);
  }

  owns(key: string): boolean {
    const { partitions, confirmed } = this.#work;
    // A node that was paused may have lost its share without hearing of it.
    return performance.now() - confirmed < SESSION_MS && partitions.has(partitionOf(key, WORK_PARTITIONS));
  }

  hasLeft(node: string): boolean {
    const isCurrent = performance.now() - this.#work.confirmed < SESSION_MS;
    return isCurrent && this.#members?.includes(node) === false;
  }

  async shareWork(): Promise<void> {
    const topic = `${this.topic.name}.work`;
    await prepareTopic(this.kafka, topic, WORK_PARTITIONS, this.topic.brokers).catch((error) =>
      Promise.reject(unreachable(error)),
    );
    await this.kafka.share(topic, ({ partitions, members }) => {
      const lapsed = performance.now() - this.#work.confirmed >= SESSION_MS;
      const gained = partitions.some((partition) => lapsed || !this.#work.partitions.has(partition));
      this.#work = { partitions: new Set(partitions), confirmed: performance.now() };
      this.#members = members;
      if (gained) for (const takeOver of this.options.takeovers) takeOver();
    });
  }

  close(): Promise<void> {
    this.failure ??= new Problem("unavailable", "this node is shutting down");
    return this.kafka.close();
  }

  async #start(identity: string): Promise<void> {
    const { db } = this.#store;
    const known = readSetting(db, TOPIC);
    if (known !== undefined && known !== identity)
      throw new Problem("invalid", `the data folder is a copy of ${known}, not of ${identity}`);
    if (known === undefined && this.#store.heads().length > 0) await this.#upload();
    writeSetting(db, TOPIC, identity);

    await this.kafka.read(this.topic.name, this.topic.partitions, {
      from: (partition) => this.#replica.resumeAt(partition),
      take: (partition, messages) => {
        try {
          if (!this.failure) this.#replica.fold(partition, messages);
        } catch (error) {
          this.#stop(error);
        }
        this.#progress.emit(String(partition));
      },
    });
    for (const [partition, end] of await this.#ends()) await this.#reach(partition, end, START_PATIENCE_MS);
  }

  #stop(cause: unknown): void {
    if (this.failure) return;
    this.failure = new Problem("unavailable", `this node has stopped reading the log: ${explain(cause)}`);
    logLine(this.failure.message);
    for (const partition of this.#progress.eventNames()) this.#progress.emit(partition);
  }

  /** Produces this folder's own log. The topic must be empty, since two logs cannot be merged. */
  async #upload(): Promise<void> {
    const { name, partitions } = this.topic;
    if ([...(await this.#ends()).values()].some((end) => end > 0)) {
      throw new Problem(
        "conflict",
        `the topic ${name} is not empty; name a new one, or delete it if an earlier move was cut off`,
      );
    }
    for (const head of this.#store.heads()) {
      const partition = partitionOf(head.name, partitions);
      let batch: Buffer[] = [];
      for (const commit of this.#store.sealedCommits(head)) {
        if (batch.push(...toMessages(commit, partitions)) < 200) continue;
        await this.#send(partition, batch);
        batch = [];
      }
      await this.#send(partition, batch);
    }
  }

  /** Produces messages in order, in batches that a broker takes. Returns the offset after the last. */
  async #send(partition: number, messages: Buffer[]): Promise<number> {
    let end = 0;
    for (let from = 0; from < messages.length; ) {
      let [to, bytes] = [from + 1, messages[from]!.length];
      while (to < messages.length && bytes + messages[to]!.length <= CHUNK_BYTES) bytes += messages[to++]!.length;
      end = await patiently(this.kafka.produce(this.topic.name, partition, messages.slice(from, to)));
      from = to;
    }
    return end;
  }

  /** Each partition's end, as of some moment after the call. Callers that come during one request share the next. */
  #ends(): Promise<Map<number, number>> {
    this.#nextAsk ??= this.#asking.then(async () => {
      this.#nextAsk = undefined;
      const asked = this.#askEnds();
      this.#asking = asked.catch(() => {});
      return asked;
    });
    return this.#nextAsk;
  }

  async #askEnds(): Promise<Map<number, number>> {
    const folded = this.#replica.allFolded();
    const ends = new Map((await this.kafka.range(this.topic.name)).map(({ partition, end }) => [partition, end]));
    // A deposed leader can say this too, so it refuses the request and does not stop the node.
    const short = folded.find(({ partition, next }) => next > (ends.get(partition) ?? 0));
    if (short) throw new Problem("unavailable", lostHistory(short.partition, "is shorter than").message);
    return ends;
  }

  async #reach(partition: number, end: number, patienceMs: number): Promise<void> {
    while (!this.failure && this.#replica.confirmed(partition) < end)
      await patiently(once(this.#progress, String(partition)), patienceMs);
    if (this.failure) throw this.failure;
  }
}

async function patiently<T>(work: Promise<T>, patienceMs = PATIENCE_MS): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error("it does not answer")), patienceMs);
  });
  try {
    return await Promise.race([work, timeout]);
  } catch (error) {
    throw unreachable(error);
  } finally {
    clearTimeout(timer);
  }
}

function unreachable(error: unknown): Problem {
  return error instanceof Problem
    ? error
    : new Problem("unavailable", `cannot reach Kafka: ${(error as Error).message}`);
}

function explain(error: unknown): string {
  const text = describeFailure(error);
  return text.startsWith("the key of ")
    ? "the master key is wrong: it is not the one that the cluster's log is sealed with"
    : text;
}
