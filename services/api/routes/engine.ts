import * as z from "zod";
import { parseJson } from "../../../model/json.ts";
import { about } from "../../../model/problem.ts";
import { closeRequest, logVerdict, opened, openRequest, review, stepReport } from "../../engine/server/schemas.ts";
import { validate } from "../../validate.ts";
import { route } from "../route.ts";

export const engineRoutes = [
  route({
    operation: "POST /stacks/{stack}/engine/open",
    summary: "Take the lock for a run of the engine, and get the state with its secrets and the steps in doubt",
    role: "deployer",
    body: openRequest,
    reply: opened,
    handle: async ({ core, caller, params, body }) =>
      (await import("../../engine/server/session.ts")).openStack(core, caller, params.stack, body),
  }),
  route({
    operation: "POST /stacks/{stack}/engine/{run}/review",
    summary: "Get the redacted diff of the engine's preview, and the gate's verdict on it",
    role: "deployer",
    query: z.object({ log: logVerdict }),
    upload: "The preview, in the form of `tofu show -json`",
    reply: review,
    async handle({ core, caller, params, query, bytes, request }) {
      const { reviewPlan } = await import("../../engine/server/review.ts");
      return reviewPlan(core, caller, { ...params, ...query, bytes: await bytes(), signal: request.signal });
    },
  }),
  route({
    operation: "POST /stacks/{stack}/engine/{run}/steps",
    summary: "Make the intents and results of a run's steps durable",
    role: "deployer",
    upload: "JSON with the lists intents, results, settled and edits",
    reply: z.object({}),
    async handle({ core, caller, params, bytes }) {
      const [{ recordSteps }, body] = await Promise.all([import("../../engine/server/journal.ts"), bytes()]);
      const report = validate(
        stepReport,
        about("the body", () => parseJson(body.toString())),
        "the body",
      );
      await recordSteps(core, caller, params, report);
      return {};
    },
  }),
  route({
    operation: "POST /stacks/{stack}/engine/{run}/close",
    summary: "Write a run's state, end its deployment and release its lock",
    role: "deployer",
    body: closeRequest,
    reply: z.object({ deployment: z.number().optional().describe("Missing if the run changed nothing") }),
    handle: async ({ core, caller, params, body }) =>
      (await import("../../engine/server/session.ts")).closeStack(core, caller, params, body),
  }),
] as const;
