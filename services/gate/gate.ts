import { countChanges, type Plan } from "../../model/plan.ts";
import type { RawResource } from "../../model/resource.ts";
import type { Caller } from "../access/caller.ts";
import type { Core } from "../core.ts";
import { evaluateProposal, type ProposalRequest } from "../policies/evaluate.ts";
import type { Evaluation } from "../policies/events.ts";
import { NO_CLOBBER, type ProposalFinding } from "../policies/schemas.ts";
import { gateSettings } from "./area.ts";
import { type Clobber, findClobbers } from "./clobbers.ts";
import { withNewIds } from "./new-ids.ts";
import { foreignParties, plannedParties } from "./parties.ts";
import { plannedGraph } from "./planned-graph.ts";
import { recordCheck } from "./record.ts";
import type { GateOptions, GateResult } from "./schemas.ts";

export interface GateRequest extends GateOptions, Pick<ProposalRequest, "stack" | "analyze" | "signal"> {
  plan: Plan;
}

const UNSEEN = "the plan leaves out unchanged resources, and no stack has them, so they were not checked";

/** Runs policies over the whole graph that a plan would leave, and decides whether it may be applied. */
export async function gatePlan(core: Core, caller: Caller, request: GateRequest): Promise<GateResult> {
  const { stack, plan } = request;
  const { policies, findings: found } = await evaluatePlan(core, caller, request);
  const settings = [request, stack === undefined ? undefined : core.config.stack(stack, gateSettings).gate];
  const blocksUnknown = settings.some((each) => each?.unknown === "block");
  const blocksAll = settings.some((each) => each?.block === "all");
  const counts = ({ level, waiver, introduced, verdict }: ProposalFinding): boolean =>
    level === "mandatory" && !waiver && (introduced || blocksAll || verdict === "error");
  const findings = found.map((finding) => ({
    ...finding,
    blocks: counts(finding) && (finding.verdict !== "unknown" || blocksUnknown),
  }));
  const isBlocked = plan.errored || findings.some(({ blocks }) => blocks);
  const status = isBlocked ? "blocked" : findings.some(counts) ? "unknown" : "passed";
  const result = { status, errored: plan.errored, changes: countChanges(plan), policies, findings } as const;
  if (request.run !== undefined) await recordCheck(core, caller, stack, request.run, result);
  return result;
}

async function evaluatePlan(core: Core, caller: Caller, request: GateRequest): Promise<Evaluation> {
  const { stack, plan, policies = "published", analyses, analyze, signal } = request;
  const stored = plan.partial ? await storedResources(core, stack) : [];
  const { prior, planned, intent } = plannedGraph(withNewIds(plan), stored);
  let clobberNotes: string[] = [];
  const clobbers = async (): Promise<Clobber[]> => {
    const own = plannedParties(plan, planned);
    const { findings, notes } = findClobbers(
      [...own, ...(await foreignParties(core, caller, stack, own, prior))],
      prior,
    );
    clobberNotes = notes;
    return findings;
  };
  const evaluation = await evaluateProposal(core, {
    stack,
    policies,
    analyses,
    analyze,
    signal,
    prior,
    resources: planned,
    intent,
    secrets: plan.secrets,
    overrides: { [NO_CLOBBER]: clobbers },
  });
  for (const { name, notes } of evaluation.policies) {
    if (name === NO_CLOBBER) notes.push(...clobberNotes);
    if (plan.partial && stored.length === 0) notes.push(UNSEEN);
  }
  return evaluation;
}

async function storedResources(core: Core, stack: string | undefined): Promise<RawResource[]> {
  if (stack === undefined || !core.history.stackNames().includes(stack)) return [];
  return core.history.read(stack, (view) => {
    const state = view.timeline.state();
    return state ? view.snapshot(state).resources() : [];
  });
}
