import * as z from "zod";
import { parseTime } from "../../../model/time.ts";
import { decodeBundle } from "../../record/import/bundle.ts";
import { importRuns } from "../../record/import/importer.ts";
import { maxBundleBytes } from "../../record/import/sizes.ts";
import { releaseLock } from "../../record/locks.ts";
import { restoreState } from "../../record/restore.ts";
import { recordingSince } from "../../record/run/copies.ts";
import { addReceipts, listReceipts } from "../../record/s3/receipts.ts";
import { maxFileBytes } from "../body.ts";
import { route } from "../route.ts";
import { at } from "../schemas.ts";

const imported = z.object({
  deployments: z.number().describe("How many were added"),
  files: z.number().describe("How many plans and transcripts were added"),
  last: z.string().optional(),
});

export const recordingRoutes = [
  route({
    operation: "POST /stacks/{stack}/files",
    summary: "Import one state, plan or transcript",
    role: "deployer",
    query: z.object({ time: z.string().optional().describe("When it was written, if that is known") }),
    upload: "The file",
    reply: imported,
    async handle({ core, caller, params, query, bytes }) {
      const { groupIntoRuns, Surveyor } = await import("../../record/import/survey.ts");
      const file = { name: "the file", bytes: await bytes() };
      const [run] = groupIntoRuns([
        { ...file, ...new Surveyor().examine(file.name, file.bytes), modified: core.now() },
      ]);
      const time = query.time === undefined ? undefined : parseTime(query.time, core.now());
      const timed = time === undefined ? run! : { ...run!, started: time, finished: time, approximate: false };
      return importRuns(core, params.stack, caller.name, [timed]);
    },
  }),
  route({
    operation: "POST /stacks/{stack}/imports",
    summary: "Import a bundle of runs, as the CLI does",
    role: "deployer",
    query: z.object({ after: z.string().optional().describe("The `last` of the bundle before") }),
    upload: "One line of JSON, [{files: [{name, kind, size}], started, finished, approximate}], then the files' bytes",
    reply: imported,
    async handle({ core, caller, params, query, bytes }) {
      const limit = maxFileBytes(core);
      const runs = decodeBundle(await bytes(maxBundleBytes(limit)), limit);
      return importRuns(core, params.stack, caller.name, runs, query.after);
    },
  }),
  route({
    operation: "GET /limits",
    summary: "How large a file may be, so that a client can refuse a larger one before reading it",
    role: "reader",
    reply: z.object({ maxFileBytes: z.number() }),
    handle: ({ core }) => ({ maxFileBytes: maxFileBytes(core) }),
  }),
  route({
    operation: "GET /stacks/{stack}/receipts",
    summary: "The receipts of the object versions that have been imported from buckets",
    role: "deployer",
    reply: z.object({
      receipts: z.array(z.string()),
      recordingSince: z.number().optional().describe("Versions from this time on should wait for a run to end"),
    }),
    handle: ({ core, params }) => ({
      receipts: listReceipts(core, params.stack),
      recordingSince: recordingSince(core, params.stack),
    }),
  }),
  route({
    operation: "POST /stacks/{stack}/receipts",
    summary: "Note that object versions have been imported",
    role: "deployer",
    body: z.strictObject({ source: z.string().max(2000), receipts: z.array(z.string().max(64)).max(10_000) }),
    reply: z.object({}),
    async handle({ core, caller, params, body }) {
      await addReceipts(core, params.stack, caller.name, body.source, body.receipts);
      return {};
    },
  }),
  route({
    operation: "POST /stacks/{stack}/restore",
    summary: "Make an earlier or refused state the current one, as a new deployment",
    role: "deployer",
    body: z.strictObject({ at }),
    reply: z.object({ deployment: z.number(), restores: z.number().describe("The event that first wrote it") }),
    handle: ({ core, caller, params, body }) => restoreState(core, params.stack, caller.name, body.at),
  }),
  route({
    operation: "DELETE /stacks/{stack}/lock",
    summary: "Break a stack's lock",
    role: "deployer",
    reply: z.object({ holder: z.string().optional() }),
    async handle({ core, caller, params }) {
      const lock = core.history.timeline(core.history.stack(params.stack)).lock();
      if (lock) await releaseLock(core, params.stack, caller.name, { id: lock.id, forced: true });
      return { holder: lock?.actor };
    },
  }),
] as const;
