// What the published policies say about each new deployment, as `policy.evaluated` events.
import { hash } from "node:crypto";
import { eq } from "drizzle-orm";
import type { LoggedEvent } from "../../model/events.ts";
import { type Core, SELF } from "../core.ts";
import type { DeploymentRow } from "../history/timeline.ts";
import { evaluationOf } from "./evaluate.ts";
import type { Evaluated, Verdicts } from "./events.ts";
import { gatePool } from "./pool.ts";
import { publishedFor, publishedSince } from "./published.ts";
import { runReplay } from "./replay.ts";
import { factsOf, withBundles } from "./resolve.ts";
import type { Finding, PolicyFacts } from "./schemas.ts";
import { evaluations } from "./tables.ts";

const EVENTS_PER_COMMIT = 50;

/** Logs the verdicts on each deployment that has ended since the policies were published, and has none yet. */
export async function recordEvaluations(core: Core, stack: string): Promise<void> {
  const stream = core.history.stack(stack);
  const timeline = core.history.timeline(stream);
  const since = publishedSince(core.db, stack);
  const isNew = ({ finished, lastVersion }: DeploymentRow): boolean =>
    finished !== null && core.history.store.event(stream, lastVersion)!.recordedAt >= since;
  const [latest, basis] = [timeline.lastDeployment(), basisOf(core, stack)];
  if (!latest) return;
  const superseded: DeploymentRow[] = [];
  for (let number = latest.number - 1, done = lastEvaluated(core, stack); number > done; number--) {
    const deployment = timeline.numbered(number)!;
    if (!isNew(deployment)) break;
    superseded.unshift(deployment);
  }
  if (superseded.length > 0) await recordSuperseded(core, stack, superseded);
  if (isNew(latest)) await recordLatest(core, stack, latest.id, basis);
}

/** The logged evaluation of the latest deployment, if nothing that it was made from has changed. */
export function loggedEvaluation(core: Core, stack: string): Evaluated | undefined {
  const event = lastEvent(core, stack);
  return event?.data.basis === basisOf(core, stack) ? event.raw : undefined;
}

export async function evaluateLatest(core: Core, stack: string, signal?: AbortSignal): Promise<Evaluated> {
  const chosen = await withBundles(core, publishedFor(core.db, stack));
  const judged = await core.use(gatePool).run("judgeLatest", { chosen, stack, now: core.now() }, { signal });
  return { ...evaluationOf(chosen, judged), timeless: judged.timeless };
}

async function recordLatest(core: Core, stack: string, deployment: string, basis: string): Promise<void> {
  // Another node may have been quicker, and a newer deployment brings this one's evaluation with its own.
  const isDue = (): boolean => basisOf(core, stack) === basis && !loggedEvaluation(core, stack);
  if (!isDue()) return;
  const raw = await evaluateLatest(core, stack);
  const data = { ...verdictsOf(raw.policies, raw.findings), basis };
  await core.log.write(stack, SELF, (draft) => {
    if (isDue()) draft.add({ type: "policy.evaluated", deployment, data, raw });
  });
}

/** One replay answers for all of them, at the cost of what they changed. */
async function recordSuperseded(core: Core, stack: string, deployments: DeploymentRow[]): Promise<void> {
  const chosen = await withBundles(core, publishedFor(core.db, stack));
  const entrants = chosen.map((each) => ({ facts: factsOf(each.policy), chosen: each, old: false }));
  const [first, last] = [deployments[0]!, deployments.at(-1)!];
  const ranges = [{ stack, from: first.number, to: last.number }];
  const { policies, findings } = await runReplay(core, { entrants, ranges, period: {}, now: core.now() }, {});
  const timeline = core.history.timeline(core.history.stack(stack));
  // Earlier history that was attached meanwhile has shifted the numbers.
  if (timeline.numbered(first.number)?.id !== first.id) return recordEvaluations(core, stack);
  for (let from = 0; from < deployments.length; from += EVENTS_PER_COMMIT) {
    await core.log.write(stack, SELF, (draft) => {
      const done = lastEvaluated(core, stack);
      for (const { id, number } of deployments.slice(from, from + EVENTS_PER_COMMIT)) {
        if (number <= done) continue;
        const data = verdictsOf(policies, findingsAt(findings, number));
        draft.add({ type: "policy.evaluated", deployment: id, data, raw: undefined });
      }
    });
  }
}

function findingsAt(findings: Finding[], number: number): Verdicts["findings"] {
  return findings
    .filter(({ from, to }) => from <= number && number <= to)
    .map((each) => ({
      ...each,
      introduced: each.blocks.includes(number) || (each.from === number && !each.movedFrom),
    }));
}

function verdictsOf(policies: PolicyFacts[], findings: Verdicts["findings"]): Verdicts {
  return {
    policies: policies.map(({ name, version, hash }) => ({ name, version, hash })),
    findings: findings.map(({ policy, address, verdict, introduced }) => ({ policy, address, verdict, introduced })),
  };
}

export function basisOf({ db, history }: Core, stack: string): string {
  const timeline = history.timeline(history.stack(stack));
  const { id, number, intent } = timeline.lastDeployment() ?? {};
  const policies = publishedFor(db, stack).map(({ name, version }) => [name, version]);
  return hash("sha256", JSON.stringify([id, number, intent, timeline.state()?.version, policies])).slice(0, 16);
}

/** The number of the last deployment that has an evaluation, or 0. */
function lastEvaluated(core: Core, stack: string): number {
  const id = lastEvent(core, stack)?.deployment;
  return id === undefined ? 0 : core.history.timeline(core.history.stack(stack)).deployment(id)!.number;
}

function lastEvent({ db, history }: Core, stack: string): LoggedEvent<"policy.evaluated"> | undefined {
  const stream = history.stack(stack);
  const row = db.select().from(evaluations).where(eq(evaluations.stream, stream.id)).get();
  return row && (history.store.event(stream, row.event) as LoggedEvent<"policy.evaluated">);
}
