// Policies on one state that is not in the history: a plan's, a preview's, or what a drift check saw.
import { Problem } from "../../model/problem.ts";
import type { Value } from "../../model/value.ts";
import type { PlanAnalysis } from "../../replay/analyzers/analysis.ts";
import { toWire } from "../../replay/wire.ts";
import type { AnalyzerSource } from "../analyzers/sources.ts";
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import type { Evaluation } from "./events.ts";
import { gatePool } from "./pool.ts";
import { type Chosen, publishedFor } from "./published.ts";
import { factsOf, notApplicable, type Resolved, resolvePolicies, withBundles } from "./resolve.ts";
import type { PolicyChoice, PolicyFacts, ProposalFinding } from "./schemas.ts";
import { Waivers } from "./waivers.ts";
import { shorten } from "./worker/describer.ts";
import type { Judgement, Proposal } from "./worker/judge.ts";

type Found = Pick<ProposalFinding, "address" | "verdict" | "message" | "introduced"> & { chain?: string[] };

export interface ProposalRequest extends Proposal {
  /** Without one, or with one that does not exist yet, there is no history. */
  stack?: string | undefined;
  /** `published` means those that apply to the stack. */
  policies: PolicyChoice[] | "published";
  /** What analyzers found on the caller's machine. */
  analyses?: PlanAnalysis[] | undefined;
  /** Runs the analyzers of the server's configuration that `policies` names. */
  analyze?: ((sources: AnalyzerSource[]) => Promise<PlanAnalysis[]>) | undefined;
  /** By name: what a built-in policy finds, where the caller knows more than the policy can see. */
  overrides?: Record<string, () => Found[] | Promise<Found[]>> | undefined;
  signal?: AbortSignal | undefined;
}

export async function evaluateProposal(core: Core, request: ProposalRequest): Promise<Evaluation> {
  const {
    stack,
    policies,
    analyses: given = [],
    analyze = refuseAnalyzers,
    overrides = {},
    signal,
    ...proposal
  } = request;
  const { chosen, analyzers } = await choose(core, policies, stack);
  const analyses = [...given, ...(analyzers.length > 0 ? await analyze(analyzers) : [])];
  if (chosen.length + analyses.length === 0) return { policies: [], findings: [] };

  const foreign: [PolicyFacts, Found][] = analyses.flatMap(({ policy, findings }) =>
    findings.map((found): [PolicyFacts, Found] => [policy, found]),
  );
  const overridden = chosen.filter(({ policy }) => policy.builtIn && Object.hasOwn(overrides, policy.name));
  for (const { policy } of overridden)
    for (const found of await overrides[policy.name]!()) foreign.push([policy, found]);

  const exists = stack !== undefined && core.history.store.stream(stack) !== undefined;
  const input = {
    chosen,
    now: core.now(),
    stack: exists ? stack : undefined,
    proposal: toWire(proposal as Value),
    foreign: foreign.map(([, { message }]) => message),
  };
  const judged = await core.use(gatePool).run("judgeProposal", input, { signal });
  const statements = judged.statements.filter(({ policy }) => !overridden.includes(chosen[policy]!));
  const own = evaluationOf(chosen, { ...judged, statements });
  const others = foreign.map(([facts, found], index) =>
    findingOf(facts, { ...found, message: judged.foreign[index]! }),
  );
  return withWaivers(core, stack, {
    policies: [
      ...own.policies,
      ...analyses.map(({ policy, matched, notes }) => ({ ...factsOf(policy), matched, notes })),
    ],
    findings: [...own.findings, ...others],
  });
}

export function evaluationOf(chosen: Chosen[], { statements, matched }: Judgement): Evaluation {
  const hasFindings = (index: number): boolean => statements.some(({ policy }) => policy === index);
  return {
    policies: chosen.map((each, index) => ({
      ...factsOf(each.policy),
      matched: matched[index]!,
      notes: matched[index] === 0 && !hasFindings(index) ? [notApplicable(each)] : [],
    })),
    findings: statements.map((said) => findingOf(chosen[said.policy]!.policy, said)),
  };
}

/** Applies the waivers that are in force now, and puts the findings in order. */
export function withWaivers(core: Core, stack: string | undefined, { policies, findings }: Evaluation): Evaluation {
  const waivers = new Waivers(core.db, stack, core.now());
  const waived = findings.map((finding) => ({ ...finding, waiver: waivers.covering(finding) }));
  return {
    policies,
    findings: waived.sort((a, b) => a.policy.localeCompare(b.policy) || a.address.localeCompare(b.address)),
  };
}

async function choose(core: Core, policies: ProposalRequest["policies"], stack: string | undefined): Promise<Resolved> {
  if (policies !== "published") return resolvePolicies(core, core.use(gatePool), policies);
  await core.log.transport.catchUp(SYSTEM);
  return { chosen: await withBundles(core, publishedFor(core.db, stack)), analyzers: [] };
}

function findingOf({ name, severity, level }: PolicyFacts, found: Found): ProposalFinding {
  const chain = [...new Set([found.address, ...(found.chain ?? [])])].filter(Boolean);
  return { ...found, policy: name, message: shorten(found.message), chain, severity, level };
}

function refuseAnalyzers([first]: AnalyzerSource[]): never {
  throw new Problem("invalid", `${first!.name} is an analyzer, which can check only a plan or a history`);
}
