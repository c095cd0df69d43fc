// The client's side of a run's entries. It loads nothing heavy, because a tool is waiting for it.
import { Problem } from "../../../model/problem.ts";
import type { Client } from "../../api/client.ts";
import { describeFailure } from "../../server-log.ts";
import type { Entry } from "./entry.ts";
import type { RunName } from "./record.ts";

export function encodeEntry(entry: Entry, file?: Uint8Array): Buffer {
  const line = Buffer.from(`${JSON.stringify(entry)}\n`);
  return file ? Buffer.concat([line, file]) : line;
}

/** Sending an entry again is harmless. */
export async function sendEntry(client: Client, params: RunName, bytes: Buffer, signal?: AbortSignal): Promise<void> {
  await client.call("POST /stacks/{stack}/runs/{run}", { params, bytes, signal });
}

const BASE_TIMEOUT_MS = 10_000;
const SLOWEST_BYTES_PER_MS = 250;

/** A server that hangs is as lost as one that refuses. */
export function deadline(bytes = 0): AbortSignal {
  return AbortSignal.timeout(BASE_TIMEOUT_MS + Math.ceil(bytes / SLOWEST_BYTES_PER_MS));
}

/** Returns why the server will never take an entry. It throws if a later try may do better. */
export async function deliverEntry(client: Client, name: RunName, entry: Buffer): Promise<string | undefined> {
  try {
    await sendEntry(client, name, entry, deadline(entry.length));
    return undefined;
  } catch (error) {
    if (error instanceof Problem && ["invalid", "conflict", "too-large"].includes(error.kind)) return error.message;
    throw error;
  }
}

export function whyUnsent(error: unknown): string {
  return (error as Error).name === "TimeoutError" ? "the server does not answer" : describeFailure(error);
}
