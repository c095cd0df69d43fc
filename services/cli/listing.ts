import { once } from "node:events";
import { Option } from "@commander-js/extra-typings";
import { Problem } from "../../model/problem.ts";
import type { Input, Operation, Reply } from "../api/client.ts";
import type { Invocation } from "./invocation.ts";

export function formatOption(): Option<"--format <format>", undefined, undefined, undefined, false, "csv" | "jsonl"> {
  return new Option("--format <format>", "stream every result as CSV or JSON Lines").choices(["csv", "jsonl"] as const);
}

/** Prints every page of a list, or its export if the query has a `format`. */
export async function printListing<Op extends Operation>(
  cli: Invocation,
  operation: Op,
  list: keyof Reply<Op>,
  input: Input<Op> & { query: { format?: string | undefined } },
  render: (result: Reply<Op>) => string[],
): Promise<void> {
  if (input.query.format) return printStream(cli, operation, input);
  cli.print(await (await cli.client()).all(operation, list, input), render);
}

/** Passes a reply on as it comes. */
export async function printStream<Op extends Operation>(
  cli: Invocation,
  operation: Op,
  input: Input<Op>,
): Promise<void> {
  if (cli.options.json) throw new Problem("invalid", "give --json or --format, not both");
  const response = await (await cli.client()).raw(operation, input);
  try {
    for await (const chunk of response.body!) {
      cli.write(chunk);
      if (process.stdout.writableNeedDrain) await once(process.stdout, "drain");
    }
  } catch (error) {
    throw error instanceof Problem
      ? error
      : new Problem("unavailable", "the connection broke, so the output is incomplete");
  }
}
