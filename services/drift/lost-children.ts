// A parent's update sends its inline list, and the cloud deletes every standalone child that the list lacks.
import { asTerraform } from "../../model/bridge/bridge.ts";
import type { ParentUpdate } from "../../model/drift/assessment.ts";
import { compare } from "../../model/drift/classify.ts";
import { isReal } from "../../model/drift/difference.ts";
import { type Relative, rowOf } from "../../model/drift/explain.ts";
import { parentsOf } from "../../model/ownership/children.ts";
import { lookupIn } from "../../model/ownership/lookup.ts";
import { linksOf } from "../../model/ownership/table.ts";
import type { RevisionRow } from "../history/revisions.ts";
import type { StackView } from "../history/stack-view.ts";
import type { DeploymentRow, StateRow } from "../history/timeline.ts";
import type { Context } from "./context.ts";
import { askOtherStacks, resourcesOf } from "./relatives.ts";
import { deploymentOf, endOf, revisionsOf, writersOf } from "./writes.ts";

type Lost = Relative & { written: number };

/** For each child that is gone while its parent is not: the parent's last update since the child was written. */
export async function findParentUpdates(context: Context): Promise<Map<string, ParentUpdate>> {
  const { core, stack, observation, state, time } = context;
  const gone = observation.readings.filter(({ observed }) => !observed).map(({ stored }) => asTerraform(stored));
  const types = new Set(gone.flatMap((child) => conflictsOf(child).flatMap(([row]) => row.parents)));
  if (types.size === 0 || !state) return new Map();

  const addresses = new Set(gone.map(({ address }) => address));
  const { lost, parents, own } = await core.history.read(stack, (view) => {
    const lost = gone.map((child) => ({ ...child, written: lastWriteOf(view, child.address, state) }));
    const parents = resourcesOf(view, state, types).filter(({ address }) => !addresses.has(address));
    return { lost, parents, own: updatesIn(view, state, { lost, parents }) };
  });
  const others = await askOtherStacks(core.history, { stack, types, time, own: [...gone, ...parents] }, (view, at) =>
    updatesIn(view, at, { lost, parents: resourcesOf(view, at, types) }),
  );
  return new Map([...own, ...others].sort(([, a], [, b]) => a.time - b.time));
}

function conflictsOf({ type }: Relative): ReturnType<typeof linksOf> {
  return linksOf(type).filter(([row]) => row.kind !== "reflected");
}

function updatesIn(
  view: StackView,
  state: StateRow,
  family: { lost: Lost[]; parents: Relative[] },
): [string, ParentUpdate][] {
  const lookup = lookupIn(family.parents);
  return family.lost.flatMap((child) =>
    conflictsOf(child)
      .flatMap(([row, link]) => parentsOf(child, row, link, lookup))
      .flatMap(({ address: parent }): [string, ParentUpdate][] => {
        const deployment = lastUpdateOf(view, parent, state);
        if (!deployment || endOf(deployment) < child.written) return [];
        return [
          [child.address, { stack: view.stream.name, deployment: deployment.id, parent, time: endOf(deployment) }],
        ];
      }),
  );
}

function lastWriteOf(view: StackView, address: string, { position }: StateRow): number {
  const [revision] = revisionsOf(view, address, position);
  const writer = writersOf(view, address).findLast((each) => each.position <= position);
  return Math.max(revision ? endOf(deploymentOf(view, revision)) : 0, writer ? endOf(writer) : 0);
}

/** The parent's creation is no update: its children come after it. */
function lastUpdateOf(view: StackView, address: string, { position }: StateRow): DeploymentRow | undefined {
  const writer = writersOf(view, address).findLast((each) => each.position <= position);
  for (const revision of revisionsOf(view, address, position)) {
    const deployment = deploymentOf(view, revision);
    if (writer && writer.number > deployment.number) return writer;
    if (revision.action === "create" || revision.action === "replace") return undefined;
    if (writer?.id === deployment.id || isMoreThanRefresh(view, revision)) return deployment;
  }
  return undefined;
}

/** With no plan to go by: a list that merely took in its children was refreshed, not sent. */
function isMoreThanRefresh({ revisions }: StackView, revision: RevisionRow): boolean {
  const stored = revisions.resource(revisions.before(revision.identity, revision.position, 1)[0]!);
  const observed = revisions.resource(revision);
  if (!stored || !observed) return false;
  return compare({ stored, observed }).differences.some(
    (each) => isReal(each) && !(each.item === "added" && rowOf(stored, observed, each)),
  );
}
