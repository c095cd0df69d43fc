// What a run reports, one entry at a time. An entry travels as one line of JSON, then its file if it has one.
import * as z from "zod";
import { parseJson } from "../../../model/json.ts";
import { about } from "../../../model/problem.ts";
import { validate } from "../../validate.ts";
import { APPROVAL_METHODS } from "./events.ts";

const time = z.number().int().min(0).optional();
const text = z.string().max(2000);
const claims = z.record(z.string().max(100), text);

const step = z.object({
  type: z.enum(["resource.registered", "resource.diffed", "resource.refreshed", "resource.applied"]),
  time,
  address: z.string().min(1),
  data: z.object({
    evidence: z.enum(["state", "plan", "stream"]),
    action: text.optional(),
    movedFrom: z.string().optional(),
    deposed: text.optional(),
    outcome: z.enum(["succeeded", "failed", "started"]).optional(),
  }),
});

const entrySchema = z.discriminatedUnion("kind", [
  // `elsewhere` says that the state is in another backend. The file is then the state that the run found, if any.
  z.object({
    kind: z.literal("start"),
    time,
    source: z.enum(["run", "engine"]),
    claims,
    elsewhere: z.boolean().optional(),
  }),
  // With claims and no start, it is a plan that nothing will apply.
  z.object({ kind: z.literal("plan"), claims: claims.optional() }),
  z.object({
    kind: z.literal("approval"),
    time,
    approved: z.boolean(),
    method: z.enum(APPROVAL_METHODS),
    who: text.optional(),
  }),
  z.object({ kind: z.literal("applying"), host: text, locks: z.boolean() }),
  z.object({ kind: z.literal("began") }),
  z.object({ kind: z.literal("steps"), steps: z.array(step) }),
  z.object({ kind: z.literal("transcript"), time }),
  z.object({ kind: z.literal("state"), time }),
  z.object({
    kind: z.literal("finish"),
    time,
    outcome: z.enum(["succeeded", "failed", "blocked", "interrupted"]),
    errors: z.array(text).max(100).optional(),
  }),
]);

export type Entry = z.output<typeof entrySchema>;
export type EntryOf<Kind extends Entry["kind"]> = Extract<Entry, { kind: Kind }>;

export function decodeEntry(body: Buffer): { entry: Entry; file: Buffer } {
  const end = body.indexOf("\n") + 1 || body.length;
  const line = about("the entry", () => parseJson(body.toString("utf8", 0, end)));
  return { entry: validate(entrySchema, line, "the entry"), file: body.subarray(end) };
}
