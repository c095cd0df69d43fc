import { type Assessment, type Differing, hasRealDrift, type Violation } from "../../model/drift/assessment.ts";
import { keyOf, type RawResource } from "../../model/resource.ts";
import { describeFailure } from "../server-log.ts";
import type { Context } from "./context.ts";

/** How many findings are tried alone, to see which of them breaks a policy at another address. */
const MAX_TRIALS = 10;

/** Runs the published policies on the observed state, and notes on each drifted resource what it newly breaks. */
export async function addViolations(context: Context, { differing }: Assessment): Promise<void> {
  const drifted = differing.filter(hasRealDrift);
  try {
    if (drifted.length > 0) await attribute(context, drifted);
  } catch (error) {
    for (const each of drifted) each.note = `the policies could not be run: ${describeFailure(error).split("\n")[0]}`;
  }
}

async function attribute(context: Context, drifted: Differing[]): Promise<void> {
  const addresses = new Set(drifted.map(({ address }) => address));
  // Muted differences are on both sides, so that a list that merely caught up with its children breaks nothing.
  const prior = overlaid(context, (address) => !addresses.has(address));
  const all = await introduced(
    context,
    prior,
    overlaid(context, () => true),
  );
  // A new route exposes an instance that has not changed itself.
  const elsewhere = all.filter(({ address }) => !addresses.has(address));
  const needsTrials = elsewhere.length > 0 && drifted.length > 1 && drifted.length <= MAX_TRIALS;
  for (const each of drifted) {
    const isIncluded = (address: string): boolean => address === each.address || !addresses.has(address);
    const alone = needsTrials ? await introduced(context, prior, overlaid(context, isIncluded)) : elsewhere;
    const own = [
      ...all.filter(({ address }) => address === each.address),
      ...alone.filter(({ address }) => !addresses.has(address)),
    ];
    if (own.length > 0) each.violations = own;
  }
}

/** The stored state, with the chosen resources as they were observed. */
function overlaid({ observation }: Context, isChosen: (address: string) => boolean): RawResource[] {
  const chosen = observation.readings.filter(({ stored }) => isChosen(stored.address));
  const observed = new Map(chosen.map((reading) => [reading.stored.address, reading.observed ?? []]));
  return observation.stored.flatMap((resource) => observed.get(keyOf(resource)) ?? resource);
}

async function introduced(
  { core, stack }: Context,
  prior: RawResource[],
  resources: RawResource[],
): Promise<Violation[]> {
  const { evaluateProposal } = await import("../policies/evaluate.ts");
  const { findings } = await evaluateProposal(core, {
    stack,
    policies: "published",
    prior,
    resources,
    refreshed: true,
  });
  return findings
    .filter((finding) => finding.verdict === "fail" && finding.introduced && !finding.waiver)
    .map(({ policy, severity, address, message }) => ({ policy, severity, address, message }));
}
