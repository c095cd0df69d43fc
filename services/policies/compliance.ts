// What the published policies say about each stack now.
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import { withWaivers } from "./evaluate.ts";
import { evaluateLatest, loggedEvaluation } from "./evaluations.ts";
import type { Evaluation } from "./events.ts";
import { LANES } from "./pool.ts";
import { publishedFor } from "./published.ts";
import type { Compliance, PolicySummary } from "./schemas.ts";

export async function complianceOf(core: Core, names: string[], signal?: AbortSignal): Promise<Compliance> {
  await core.log.transport.catchUp(SYSTEM);
  const stacks: Compliance["stacks"] = [];
  // A few at a time, so that the gate never queues behind a whole fleet.
  for (let from = 0; from < names.length; from += LANES) {
    const some = names.slice(from, from + LANES).map(async (stack) => {
      const evaluation = await currentEvaluation(core, stack, signal);
      return { stack, status: statusOf(evaluation), ...evaluation };
    });
    stacks.push(...(await Promise.all(some)));
  }
  const policies = new Map<string, PolicySummary>();
  for (const policy of stacks.flatMap((stack) => stack.policies)) {
    const matched = policy.matched + (policies.get(policy.name)?.matched ?? 0);
    policies.set(policy.name, { ...policy, matched, notes: matched > 0 ? [] : policy.notes });
  }
  return { policies: [...policies.values()], stacks };
}

function statusOf({ policies, findings }: Evaluation): Compliance["stacks"][number]["status"] {
  const live = findings.filter(({ waiver }) => !waiver);
  if (live.length > 0) return live.some(({ verdict }) => verdict === "fail") ? "failing" : "unknown";
  return policies.some(({ matched }) => matched > 0) ? "passing" : "unchecked";
}

/** From the log if that is still true, and otherwise evaluated now. */
async function currentEvaluation(core: Core, stack: string, signal?: AbortSignal): Promise<Evaluation> {
  if (publishedFor(core.db, stack).length === 0) return { policies: [], findings: [] };
  const logged = loggedEvaluation(core, stack);
  const { policies, findings } = logged?.timeless ? logged : await evaluateLatest(core, stack, signal);
  // A secret may have been recognised since.
  const scrubbed = await core.history.read(stack, ({ redactor }) =>
    findings.map((finding) => ({ ...finding, message: redactor.text(finding.message) })),
  );
  return withWaivers(core, stack, { policies, findings: scrubbed });
}
