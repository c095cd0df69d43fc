// What the published policies say about each stack now.
import { LRUCache } from "lru-cache";
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import { withWaivers } from "./evaluate.ts";
import { basisOf, evaluateLatest, loggedEvaluation } from "./evaluations.ts";
import type { Evaluated, Evaluation } from "./events.ts";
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

/** A stack that has not been deployed since a policy was published has no evaluation in the log. */
const unlogged = (): LRUCache<string, Evaluated> =>
  new LRUCache({ maxSize: 100_000, sizeCalculation: ({ findings }) => findings.length + 10 });

/** As it was last evaluated if that is still true, and otherwise evaluated now. */
async function currentEvaluation(core: Core, stack: string, signal?: AbortSignal): Promise<Evaluation> {
  if (publishedFor(core.db, stack).length === 0) return { policies: [], findings: [] };
  const [kept, key] = [core.use(unlogged), `${stack} ${basisOf(core, stack)}`];
  const known = loggedEvaluation(core, stack) ?? kept.get(key);
  const evaluated = known?.timeless ? known : await evaluateLatest(core, stack, signal);
  if (evaluated !== known && key === `${stack} ${basisOf(core, stack)}`) kept.set(key, evaluated);
  const { policies, findings } = evaluated;
  // A secret may have been recognised since.
  const scrubbed = await core.history.read(stack, ({ redactor }) =>
    findings.map((finding) => ({ ...finding, message: redactor.text(finding.message) })),
  );
  return withWaivers(core, stack, { policies, findings: scrubbed });
}
