import type { Outcome, Source } from "../../model/events.ts";
import type { Period } from "../../model/time.ts";
import type { History } from "../history/history.ts";
import { type DeploymentSummary, describeDeployment } from "../history/queries/stacks.ts";
import type { StackView } from "../history/stack-view.ts";
import { Pacer } from "../pacer.ts";
import type { Listing } from "./listing.ts";
import { type Moment, newestFirst } from "./newest-first.ts";

export interface DeploymentFilter extends Period {
  /** A token's name, or who the client said was behind the run. */
  actor?: string | undefined;
  /** The start of a commit's hash. */
  commit?: string | undefined;
  outcome?: Outcome | undefined;
  source?: Source | undefined;
}

export type FleetDeployment = DeploymentSummary & { stack: string };

/** The deployments of many stacks, newest first. */
export async function* findDeployments(
  history: History,
  stacks: string[],
  filter: DeploymentFilter,
  after?: Moment,
): Listing<FleetDeployment> {
  const from: Moment | undefined = after && [after[0], after[1], after[2] - 1];
  const pacer = new Pacer();
  for (const place of newestFirst(history, "deployments", stacks, { ...filter, from })) {
    const [, stack, number] = place;
    const describe = (view: StackView): DeploymentSummary | undefined => {
      const row = view.timeline.numbered(number)!;
      return passes(row, filter) ? describeDeployment(view, row) : undefined;
    };
    const deployment = await history.read(stack, describe);
    // Again on the redacted claims, so that a filter cannot spell out a secret in them.
    if (deployment && passes(deployment, filter)) yield { item: { stack, ...deployment }, place };
    await pacer.pause();
  }
}

function passes(
  deployment: Pick<DeploymentSummary, "actor" | "claims" | "outcome" | "source">,
  filter: DeploymentFilter,
): boolean {
  const { actor, claims, outcome, source } = deployment;
  return (
    [undefined, actor, claims.who].includes(filter.actor) &&
    (claims.commit ?? "").toLowerCase().startsWith(filter.commit?.toLowerCase() ?? "") &&
    outcome === (filter.outcome ?? outcome) &&
    source === (filter.source ?? source)
  );
}
