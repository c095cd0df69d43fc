// A run's side of the API.
import { randomBytes } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { setTimeout } from "node:timers/promises";
import type { z } from "zod";
import type { Claims } from "../../model/events.ts";
import { stringifyJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import type { Client, Reply } from "../api/client.ts";
import type { Entry } from "../record/run/entry.ts";
import { encodeEntry, sendEntry } from "../record/run/journal.ts";
import { isRunning } from "../running.ts";
import { batched } from "./batcher.ts";
import type { Operation } from "./change.ts";
import type { closeRequest, LogVerdict, Review, StepReport } from "./server/schemas.ts";
import type { Edit } from "./state-file.ts";

export type Report = Partial<Omit<StepReport, "edits"> & { edits: Edit[] }>;
export type Ending = z.output<typeof closeRequest>;
type Opened = Reply<"POST /stacks/{stack}/engine/open">;

/** About half a minute in all, which outlasts a server's restart. */
const RETRY_PAUSES_MS = [250, 500, 1000, 2000, 4000, 8000, 16_000];

export class Session {
  readonly #params: { stack: string; run: string };

  /** Reports that come while one is being written share the next commit. */
  readonly report = batched(async (reports: Report[]) => {
    const lists = ["intents", "results", "settled", "edits"] as const;
    const merged = Object.fromEntries(
      lists.map((list) => [list, reports.flatMap((report): unknown[] => report[list] ?? [])]),
    );
    const input = { params: this.#params, bytes: Buffer.from(stringifyJson(merged)) };
    await persistently(() => this.client.call("POST /stacks/{stack}/engine/{run}/steps", input));
  });

  constructor(
    private readonly client: Client,
    stack: string,
  ) {
    this.#params = { stack, run: randomBytes(8).toString("hex") };
  }

  /** Takes the lock, unless it is for a preview, and reads the state. */
  async open(operation: Operation, { who = "" }: Claims): Promise<Opened> {
    const { stack, run: id } = this.#params;
    const lock =
      operation === "preview" ? undefined : { id, operation, who, info: `process ${process.pid} on ${machine()}` };
    const open = (dead?: string): Promise<Opened> =>
      this.client.call("POST /stacks/{stack}/engine/open", { params: { stack }, body: { lock, dead } });
    let opened = await open();
    if (lock && opened.holder && hasDied(opened.holder.info)) opened = await open(opened.holder.id);
    if (!lock || !opened.holder) return opened;
    const holder = `${opened.holder.actor} (${opened.holder.who})`;
    throw new Problem(
      "conflict",
      `${stack} is locked by ${holder}; if that run has died, use \`statetape unlock ${stack}\``,
    );
  }

  review(plan: Buffer, log: LogVerdict): Promise<Review> {
    return this.client.call("POST /stacks/{stack}/engine/{run}/review", {
      params: this.#params,
      query: { log },
      bytes: plan,
    });
  }

  record(entry: Entry, file?: Buffer): Promise<void> {
    return sendEntry(this.client, this.#params, encodeEntry(entry, file));
  }

  close(body: Ending): Promise<{ deployment?: number | undefined }> {
    return persistently(() =>
      this.client.call("POST /stacks/{stack}/engine/{run}/close", { params: this.#params, body }),
    );
  }
}

/** A result that is not saved leaves an object that nothing knows of. Saving one twice is harmless. */
async function persistently<T>(call: () => Promise<T>): Promise<T> {
  for (const pause of RETRY_PAUSES_MS) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof Problem && error.kind === "unavailable")) throw error;
      await setTimeout(pause);
    }
  }
  return call();
}

/** Names the space in which a process id means something. Containers and machines can share a host name, but not this. */
function machine(): string {
  if (process.platform !== "linux") return hostname();
  const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").slice(0, 8);
  return `${hostname()} (boot ${boot}, ${readlinkSync("/proc/self/ns/pid")})`;
}

/** Whether a lock is that of a process on this machine that no longer exists. */
function hasDied(info: string): boolean {
  const [, pid, place] = /^process ([1-9]\d*) on (.+)$/.exec(info) ?? [];
  return place === machine() && !isRunning(Number(pid));
}
