import * as z from "zod";
import { stringifyJson } from "../../model/json.ts";
import { Pacer } from "../pacer.ts";
import { asProblem, reply } from "./replies.ts";

const CHUNK_CHARACTERS = 32 * 1024;
const MEDIA_TYPES = { csv: "text/csv; charset=utf-8", jsonl: "application/jsonl; charset=utf-8" };

export const EXPORT_TYPES = Object.values(MEDIA_TYPES);
export const format = z.enum(["csv", "jsonl"]).optional().describe("Streams every result, in place of one page");

export interface Export<T> {
  items: AsyncIterable<T>;
  columns: string[];
  /** The rows of CSV for one item, by column. The default is the item itself. */
  rowsOf?(item: T): object[];
}

/** A reply that is written as the client reads it. A failure cuts the connection, so that a part never passes for all. */
export function streamReply(chunks: AsyncIterable<string>, type: string): Response {
  const iterator = chunks[Symbol.asyncIterator]();
  const body = new ReadableStream({
    async pull(controller) {
      const { done, value } = await iterator.next().catch((error) => Promise.reject(asProblem(error)));
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
    cancel: () => void iterator.return?.(),
  });
  const response = reply(body, type);
  // Tells proxies to pass each chunk on at once.
  response.headers.set("x-accel-buffering", "no");
  return response;
}

export function exportReply<T extends object>(kind: keyof typeof MEDIA_TYPES, source: Export<T>): Response {
  return streamReply(chunksOf(kind, source), MEDIA_TYPES[kind]);
}

async function* chunksOf<T extends object>(
  kind: keyof typeof MEDIA_TYPES,
  { items, columns, rowsOf = (item) => [item] }: Export<T>,
): AsyncGenerator<string> {
  const { formatCsv } = await import("../csv.ts");
  const cellsOf = (row: object): unknown[] => columns.map((column) => (row as Record<string, unknown>)[column]);
  const pacer = new Pacer();
  let chunk = kind === "csv" ? formatCsv([columns]) : "";
  for await (const item of items) {
    chunk += kind === "csv" ? formatCsv(rowsOf(item).map(cellsOf)) : `${stringifyJson(item)}\n`;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = "";
    await pacer.pause();
  }
  yield chunk;
}
