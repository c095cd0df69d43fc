import { Problem } from "../../../model/problem.ts";
import type { Client } from "../../api/client.ts";
import { deadline, deliverEntry, encodeEntry, whyUnsent } from "./journal.ts";
import { Spool } from "./spool.ts";

export interface Flushed {
  sent: { stack: string; deployment: number }[];
  /** These stay in the spool. */
  unsent: { stack: string; folder: string; reason: string }[];
}

/** Sends what earlier runs spooled for a destination, and ends the runs whose process was killed. */
export async function flushSpools(
  client: Client,
  destination: string,
  warn: (message: string) => void,
): Promise<Flushed> {
  const flushed: Flushed = { sent: [], unsent: [] };
  for (const spool of Spool.left(destination)) {
    const { stack } = spool.name;
    spool.removeWork();
    try {
      const deployment = await send(client, spool, warn);
      if (deployment !== undefined) flushed.sent.push({ stack, deployment });
      spool.remove();
    } catch (error) {
      flushed.unsent.push({ stack, folder: spool.folder, reason: whyUnsent(error) });
    }
  }
  return flushed;
}

async function send(client: Client, spool: Spool, warn: (message: string) => void): Promise<number | undefined> {
  const { name, files } = spool;
  const run = await client
    .call("GET /stacks/{stack}/runs/{run}", { params: name, signal: deadline() })
    .catch((error) => {
      // It was killed while it was still planning.
      if (error instanceof Problem && error.kind === "not-found" && files.length === 0) return undefined;
      throw error;
    });
  if (!run) return undefined;
  for (const file of files) {
    const refusal = await deliverEntry(client, name, spool.read(run.spoolKey, file));
    if (refusal) warn(`part of an earlier run of ${name.stack} is not recorded: ${refusal}`);
  }
  // This adds nothing if the run's own finish was among the entries.
  const errors = ["statetape was stopped before the run ended"];
  await deliverEntry(client, name, encodeEntry({ kind: "finish", outcome: "interrupted", errors }));
  return run.deployment;
}
