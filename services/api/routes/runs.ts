import * as z from "zod";
import { OUTCOMES } from "../../../model/events.ts";
import { Problem } from "../../../model/problem.ts";
import { liveRange } from "../../record/live.ts";
import { recordingSince } from "../../record/run/copies.ts";
import { findRun } from "../../record/run/runs-projection.ts";
import { addReceipts, listReceipts } from "../../record/s3/receipts.ts";
import { route } from "../route.ts";

export const runsRoutes = [
  route({
    operation: "POST /stacks/{stack}/runs/{run}",
    summary: "Record one entry of a run as it happens; an entry that is sent again adds nothing",
    role: "deployer",
    upload:
      "One line of JSON whose `kind` is start, plan, approval, applying, began, steps, transcript, state or finish, then its file",
    reply: z.object({}),
    async handle({ core, caller, params, bytes }) {
      const [{ decodeEntry }, { recordEntry }] = await Promise.all([
        import("../../record/run/entry.ts"),
        import("../../record/run/record.ts"),
      ]);
      const { entry, file } = decodeEntry(await bytes());
      await recordEntry(core, caller, params, entry, file);
      return {};
    },
  }),
  route({
    operation: "GET /stacks/{stack}/runs/{run}",
    summary: "How far a run has come",
    role: "deployer",
    reply: z.object({
      deployment: z.number(),
      outcome: z.enum(OUTCOMES),
      resources: z.number().describe("How many the stack's current state has"),
      served: z.boolean().describe("Whether statetape is the stack's backend"),
      spoolKey: z.string().describe("Seals what the run keeps on disk while it cannot reach the server"),
    }),
    async handle({ core, params }) {
      const stream = core.history.stack(params.stack);
      const run = findRun(core.db, stream, params.run);
      if (!run) throw new Problem("not-found", `${params.stack} has no such run`);
      const timeline = core.history.timeline(stream);
      const { number, outcome } = timeline.deployment(run.id)!;
      return {
        deployment: number,
        outcome,
        resources: timeline.state()?.resources ?? 0,
        served: liveRange(core.db, stream).last !== null,
        spoolKey: stream.key.digest(`spool ${run.id}`),
      };
    },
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
] as const;
