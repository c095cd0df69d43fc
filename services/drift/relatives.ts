// The parents and children that the history knows of, in the observed stack and in others.

import { and, eq } from "drizzle-orm";
import { asTerraform, terraformType } from "../../model/bridge/bridge.ts";
import type { Relative } from "../../model/drift/explain.ts";
import { isCheckable } from "../../model/drift/observation.ts";
import { cloudIdOf, type Resource, type ResourceName } from "../../model/resource.ts";
import type { History } from "../history/history.ts";
import type { StackView } from "../history/stack-view.ts";
import { slots } from "../history/tables.ts";
import type { StateRow } from "../history/timeline.ts";
import { Pacer } from "../pacer.ts";
import type { Snapshot } from "../record/snapshot.ts";

/** Terraform's names for types. */
export type Types = ReadonlySet<string>;

export function isOf(types: Types, name: ResourceName): boolean {
  return isCheckable(name) && types.has(terraformType(name.type));
}

export function resourcesOf(view: StackView, state: StateRow, types: Types): Relative[] {
  const snapshot = view.snapshot(state);
  const entries = [...snapshot.entries.values()].filter(({ name }) => isOf(types, name));
  return entries.map((entry) => asTerraform(snapshot.resource(entry)));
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
