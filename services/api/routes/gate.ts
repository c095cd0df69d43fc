import * as z from "zod";
import { type GateResult, gateResult } from "../../gate/schemas.ts";
import { type Call, route } from "../route.ts";

const query = z.object({
  policy: z.array(z.string()).optional().describe("Built-in or published names; by default, the published policies"),
  options: z.coerce.number().int().min(0).default(0).describe("How many bytes of JSON options come before the plan"),
});

const shared = {
  query,
  upload: "The plan's JSON, after the options if there are any: {policies, analyses, unknown, block}",
  reply: gateResult,
};

async function check(
  { core, caller, query: { policy, options }, bytes, request }: Call<string, z.output<typeof query>, unknown>,
  stack?: string,
): Promise<GateResult> {
  const { receivePlan } = await import("../../gate/receive.ts");
  return receivePlan(core, caller, {
    stack,
    body: await bytes(),
    optionBytes: options,
    names: policy,
    signal: request.signal,
  });
}

// A reader may not check a plan: a planned value could be compared with a stack's secrets.
export const gateRoutes = [
  route({
    ...shared,
    operation: "POST /checks",
    summary: "Check a plan by itself",
    role: "deployer",
    handle: (call) => check(call),
  }),
  route({
    ...shared,
    operation: "POST /stacks/{stack}/checks",
    summary: "Check a plan with a stack's history, policies and waivers",
    role: "deployer",
    handle: (call) => check(call, call.params.stack),
  }),
] as const;
