import * as z from "zod";
import { OUTCOMES } from "../../../model/events.ts";
import { Problem } from "../../../model/problem.ts";
import { liveRange } from "../../record/live.ts";
import { findRun } from "../../record/run/runs-projection.ts";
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
] as const;
