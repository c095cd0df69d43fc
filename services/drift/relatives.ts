// The parents and children that the history knows of, in the observed stack and in others.

import { and, eq } from "drizzle-orm";
import { asTerraform, terraformType } from "../../model/bridge/bridge.ts";
import type { Relative } from "../../model/drift/explain.ts";
import { isCheckable } from "../../model/drift/observation.ts";
import { cloudIdOf, type RawResource, type Resource, type ResourceName } from "../../model/resource.ts";
import type { History } from "../history/history.ts";
import type { StackView } from "../history/stack-view.ts";
import { slots } from "../history/tables.ts";
import type { StateRow } from "../history/timeline.ts";
import { Pacer } from "../pacer.ts";
import { readPlan } from "../record/files.ts";
import type { Snapshot } from "../record/snapshot.ts";
import { deploymentOf, revisionsOf } from "./writes.ts";

/** Terraform's names for types. */
export type Types = ReadonlySet<string>;

function isOf(types: Types, name: ResourceName): boolean {
  return isCheckable(name) && types.has(terraformType(name.type));
}

export function resourcesOf(view: StackView, state: StateRow, types: Types): Relative[] {
  const snapshot = view.snapshot(state);
  const entries = [...snapshot.entries.values()].filter(({ name }) => isOf(types, name));
  return entries.map((entry) => asTerraform(snapshot.resource(entry)));
}

/** The earlier versions of what was deleted or changed between two positions. What was only forgotten still exists. */
export function removedBetween(view: StackView, after: number, upTo: number, types: Types): Relative[] {
  const { revisions } = view;
  const removed = revisions
    .between(after, upTo)
    .filter((each) => each.action !== "create" && each.action !== "forget" && each.paths !== null)
    .filter((each) => isOf(types, revisions.name(each)))
    .flatMap(({ identity, position }) => revisions.before(identity, position, 1))
    .flatMap((earlier) => revisions.resource(earlier) ?? []);
  return [...removed, ...(after === 0 ? removedByFirstPlan(view) : [])]
    .filter((each) => isOf(types, each))
    .map(asTerraform);
}

/** Where the history begins in mid-life, only its first plan knows what went just before. */
function removedByFirstPlan({ timeline, history, stream }: StackView): RawResource[] {
  const plans = timeline.attachments(timeline.state(1)!.deployment).filter(({ kind }) => kind === "plan");
  return plans
    .flatMap((ref) => readPlan(history.documents.read(stream, ref)).changes)
    .flatMap(({ action, before }) => (before && ["delete", "replace", "update"].includes(action) ? [before] : []));
}

/** The state before the deployment that last changed a resource: its lists can hold whatever was removed since. */
export function lastRefreshOf(view: StackView, address: string, position: number): { position: number; time: number } {
  for (const revision of revisionsOf(view, address, position)) {
    if (revision.action === "move" && revision.paths === "") continue;
    const { number, time } = deploymentOf(view, revision);
    return { position: view.timeline.numbered(number - 1)?.position ?? 0, time };
  }
  return { position, time: view.timeline.state(position)?.time ?? 0 };
}

interface Search {
  stack: string;
  types: Types;
  time: number;
  /** A stack that manages one of these too is a copy of this one, and its resources prove nothing. */
  own: Resource[];
}

/** Asks each other stack that has ever had a resource of these types, with its state at `time`. */
export async function askOtherStacks<T>(
  history: History,
  { stack, types, time, own }: Search,
  ask: (view: StackView, state: StateRow) => T[],
): Promise<T[]> {
  const answers: T[][] = [];
  const pacer = new Pacer();
  for (const other of history.stackNames().filter((name) => name !== stack)) {
    const answer = await history.read(other, (view) => {
      const { db, stream, timeline } = view;
      const managed = and(eq(slots.stream, stream.id), eq(slots.mode, "managed"));
      const held = db.selectDistinct({ type: slots.type }).from(slots).where(managed).all();
      if (!held.some(({ type }) => types.has(terraformType(type)))) return [];
      const last = timeline.state()!;
      const state = timeline.deployment(last.deployment)!.approximate ? last : timeline.stateAtTime(time + 1000);
      if (!state || state.resources === null) return [];
      return own.some((resource) => manages(view.snapshot(state), resource)) ? [] : ask(view, state);
    });
    answers.push(answer);
    await pacer.pause();
  }
  return answers.flat();
}

function manages(snapshot: Snapshot, resource: Resource): boolean {
  const id = cloudIdOf(resource);
  const twins = id === undefined ? [] : snapshot.identifiedBy(id);
  return twins.some((twin) => twin.mode === "managed" && terraformType(twin.type) === terraformType(resource.type));
}
