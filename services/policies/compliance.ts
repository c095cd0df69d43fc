// The published policies on each stack's latest deployment.
import { hash } from "node:crypto";
import { eq } from "drizzle-orm";
import type { LoggedEvent } from "../../model/events.ts";
import { type Core, SELF } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import { evaluationOf, withWaivers } from "./evaluate.ts";
import type { Evaluation } from "./events.ts";
import { gatePool, LANES } from "./pool.ts";
import { publishedFor } from "./published.ts";
import { withBundles } from "./resolve.ts";
import type { Compliance, PolicySummary } from "./schemas.ts";
import { evaluations } from "./tables.ts";

type Evaluated = Evaluation & { timeless: boolean };

/** Logs what the published policies say about the latest deployment, unless that is logged already. */
export async function recordEvaluation(core: Core, stack: string): Promise<void> {
  const basis = basisOf(core, stack);
  const deployment = core.history.timeline(core.history.stack(stack)).lastDeployment()?.id;
  if (publishedFor(core.db, stack).length === 0 || recorded(core, stack, basis)) return;
  const raw = await evaluate(core, stack);
  const policies = raw.policies.map(({ name, version, hash }) => ({ name, version, hash }));
  const findings = raw.findings.map(({ policy, address, verdict, introduced }) => ({
    policy,
    address,
    verdict,
    introduced,
  }));
  await core.log.write(stack, SELF, (draft) => {
    // Another node may have been quicker, and a newer deployment gets an evaluation of its own.
    if (basisOf(core, stack) !== basis || recorded(core, stack, basis)) return;
    draft.add({ type: "policy.evaluated", deployment, data: { policies, findings, basis }, raw });
  });
}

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
  const logged = recorded(core, stack, basisOf(core, stack));
  const { policies, findings } = logged?.timeless ? logged : await evaluate(core, stack, signal);
  // A secret may have been recognised since.
  const scrubbed = await core.history.read(stack, ({ redactor }) =>
    findings.map((finding) => ({ ...finding, message: redactor.text(finding.message) })),
  );
  return withWaivers(core, stack, { policies, findings: scrubbed });
}

async function evaluate(core: Core, stack: string, signal?: AbortSignal): Promise<Evaluated> {
  const chosen = await withBundles(core, publishedFor(core.db, stack));
  const judged = await core.use(gatePool).run("judgeLatest", { chosen, stack, now: core.now() }, { signal });
  return { ...evaluationOf(chosen, judged), timeless: judged.timeless };
}

function basisOf({ db, history }: Core, stack: string): string {
  const timeline = history.timeline(history.stack(stack));
  const { id, number, intent } = timeline.lastDeployment() ?? {};
  const policies = publishedFor(db, stack).map(({ name, version }) => [name, version]);
  return hash("sha256", JSON.stringify([id, number, intent, timeline.state()?.version, policies])).slice(0, 16);
}

function recorded({ db, history }: Core, stack: string, basis: string): Evaluated | undefined {
  const stream = history.stack(stack);
  const row = db.select().from(evaluations).where(eq(evaluations.stream, stream.id)).get();
  return row?.basis === basis
    ? (history.store.event(stream, row.event) as LoggedEvent<"policy.evaluated">).raw
    : undefined;
}
