import { Problem } from "../../model/problem.ts";
import type { Caller } from "../access/caller.ts";
import type { Core } from "../core.ts";
import type { GateResult } from "./schemas.ts";

type Finding = GateResult["findings"][number];

declare module "../../model/events.ts" {
  interface EventPayloads {
    /** It has no messages, since they can quote values. */
    "policy.checked": {
      data: {
        status: GateResult["status"];
        policies: { name: string; hash: string; version?: number | undefined }[];
        findings: (Pick<Finding, "policy" | "address" | "verdict" | "introduced" | "blocks"> & {
          waiver?: string | undefined;
        })[];
      };
    };
  }
}

/** Logs what the gate decided about a run's plan, as evidence. A check that ran no policy is evidence of nothing. */
export async function recordCheck(
  core: Core,
  caller: Caller,
  stack: string | undefined,
  run: string,
  result: GateResult,
): Promise<void> {
  if (stack === undefined) throw new Problem("invalid", "a run belongs to a stack, so name that too");
  if (result.policies.length === 0) return;
  const data = {
    status: result.status,
    policies: result.policies.map(({ name, hash, version }) => ({ name, hash, version })),
    findings: result.findings.map(({ policy, address, verdict, introduced, blocks, waiver }) => ({
      policy,
      address,
      verdict,
      introduced,
      blocks,
      waiver: waiver?.id,
    })),
  };
  await core.log.write(stack, caller.name, (draft) => {
    draft.add({ type: "policy.checked", deployment: run, data });
  });
}
