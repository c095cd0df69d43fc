// The client's side of a run's entries. It loads nothing heavy, because a tool is waiting for it.
import type { Client } from "../../api/client.ts";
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
