import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { parseJson } from "../../model/json.ts";
import { Problem, type ProblemKind } from "../../model/problem.ts";
import type { Input, Reply } from "../api/client.ts";
import type { Invocation } from "./invocation.ts";
import { printable, showTime } from "./text.ts";

const RETRY_MS = 1000;

type FeedEvent = Reply<"GET /stacks/{stack}/events">["events"][number] & { stack: string };

/** Runs until it is interrupted or refused. A lost connection is made again, from the last event printed. */
export async function followFeed(cli: Invocation, query: NonNullable<Input<"GET /feed">["query"]>): Promise<void> {
  const client = await cli.client();
  const interrupt = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => interrupt.abort());
  let after: string | undefined;
  while (!interrupt.signal.aborted) {
    try {
      const response = await client.raw("GET /feed", {
        query: { ...query, after: after ?? query.after },
        signal: interrupt.signal,
      });
      for await (const { id, event, data = "" } of messagesOf(response)) {
        if (event === "refused") throw refusalIn(data);
        if (event === "ready") cli.note(after === undefined ? "Waiting for events." : "Reconnected.");
        else if (id) cli.print({ ...(parseJson(data) as unknown as FeedEvent), id }, showEvent);
        after = id ?? after;
      }
    } catch (error) {
      const isLostConnection = after !== undefined && !(error instanceof Problem && error.kind !== "unavailable");
      if (!isLostConnection && !interrupt.signal.aborted) throw error;
    }
    if (!interrupt.signal.aborted) await setTimeout(RETRY_MS);
  }
}

async function* messagesOf(response: Response): AsyncGenerator<Record<string, string>> {
  let fields: Record<string, string> = {};
  for await (const line of createInterface({ input: Readable.fromWeb(response.body!) })) {
    if (line !== "") fields[line.slice(0, line.indexOf(":"))] = line.slice(line.indexOf(":") + 2);
    else {
      yield fields;
      fields = {};
    }
  }
}

function refusalIn(data: string): Problem {
  const { kind, message }: { kind: ProblemKind; message: string } = JSON.parse(data);
  return new Problem(kind, message);
}

function showEvent({ time, stack, version, actor, type, address = "" }: FeedEvent): string {
  return printable([showTime(time), stack, `v${version}`, actor, type, address].join("  ").trimEnd());
}
