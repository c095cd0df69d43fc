import * as z from "zod";
import { stringifyJson } from "../../../model/json.ts";
import { PARTS } from "../../../replay/analyzers/analyzer.ts";
import { asProblem, reply } from "../replies.ts";
import { route } from "../route.ts";

const NDJSON = "application/x-ndjson";
/** Frames are made while the reader is busy with earlier ones. */
const FRAMES_AHEAD = 4;

const deployment = z.coerce.number<number>().int().min(1).optional();
const names = z.string().transform((text) => text.split(",").filter(Boolean));

export const analyzersRoutes = [
  route({
    operation: "GET /stacks/{stack}/frames",
    summary: "What each deployment changed, redacted, for analyzers: a line for each, and a last line that says `end`",
    role: "reader",
    query: z.object({
      from: deployment,
      to: deployment,
      parts: names
        .pipe(z.array(z.enum(PARTS)))
        .optional()
        .describe(`Any of ${PARTS.join(", ")}, with commas`),
      planMembers: names.optional().describe("The top-level members of plans to send, if not all"),
    }),
    produces: [NDJSON],
    async handle({ core, params, query }) {
      const { HistoryFrames } = await import("../../analyzers/history-frames.ts");
      const feed = await HistoryFrames.open(core.history, params.stack, { ...query, parts: query.parts ?? [] });
      const frames = feed[Symbol.asyncIterator]();
      const nextLine = async (): Promise<object> => {
        if (core.stopping.signal.aborted)
          return { end: true, error: { kind: "unavailable", message: "the server is stopping" } };
        return (await frames.next()).value ?? { end: true };
      };
      const body = new ReadableStream(
        {
          async pull(controller) {
            const line = await nextLine().catch((error) => {
              const { kind, message } = asProblem(error);
              return { end: true, error: { kind, message } };
            });
            controller.enqueue(Buffer.from(`${stringifyJson(line)}\n`));
            if ("end" in line) controller.close();
          },
          cancel: async () => void (await frames.return(undefined)),
        },
        { highWaterMark: FRAMES_AHEAD },
      );
      return reply(body, NDJSON);
    },
  }),
] as const;
