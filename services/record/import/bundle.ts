// How an import travels: one line of JSON that lists runs and their files, then the files' bytes in that order.
import * as z from "zod";
import { OUTCOMES } from "../../../model/events.ts";
import { parseJson } from "../../../model/json.ts";
import { about, Problem } from "../../../model/problem.ts";
import { validate } from "../../validate.ts";
import { FILE_KINDS } from "../files.ts";
import type { ImportedRun } from "./run.ts";
import { checkSize } from "./sizes.ts";

const time = z.number().int().min(0).max(253402300799999);

const manifestSchema = z.array(
  z.object({
    files: z.array(z.object({ name: z.string(), kind: z.enum(FILE_KINDS), size: z.number().int().min(0) })).min(1),
    started: time,
    finished: time,
    approximate: z.boolean(),
    claims: z.record(z.string().max(100), z.string().max(2000)).optional(),
    outcome: z.enum(OUTCOMES).optional(),
  }),
);

export function decodeBundle(body: Buffer, maxBytes: number): ImportedRun[] {
  let at = body.indexOf("\n") + 1;
  const manifest = about("the bundle's first line", () => parseJson(body.toString("utf8", 0, at)));
  const listed = validate(manifestSchema, manifest, "the bundle's first line");
  for (const run of listed) checkSize(run, maxBytes);
  const runs = listed.map((run) => ({
    ...run,
    files: run.files.map(({ name, kind, size }) => {
      at += size;
      return { name, kind, bytes: body.subarray(at - size, at) };
    }),
  }));
  if (at !== body.length) throw new Problem("invalid", "the bundle's length is not what its first line says");
  return runs;
}
