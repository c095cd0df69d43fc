// A parent's stored list keeps a child that the last deployment deleted. If that child is put back by hand, the list
// and the cloud agree, and a refresh shows nothing.
import { asTerraform, nativePath } from "../../model/bridge/bridge.ts";
import type { Relative } from "../../model/drift/explain.ts";
import { isCheckable, type Observation, type Reading } from "../../model/drift/observation.ts";
import { declaredBy, inlineChildren, parentsOf } from "../../model/ownership/children.ts";
import { lookupIn } from "../../model/ownership/lookup.ts";
import type { Ownership } from "../../model/ownership/row.ts";
import { CHILD_TYPES, linksOf } from "../../model/ownership/table.ts";
import type { RawResource } from "../../model/resource.ts";
import { member } from "../../model/value.ts";
import type { StackView } from "../history/stack-view.ts";
import type { StateRow } from "../history/timeline.ts";
import type { Context } from "./context.ts";
import { tombstonesOf } from "./tombstones.ts";
import { writersOf } from "./writes.ts";

/** Takes each such item off the stored side, so that it is judged as any other item that nothing declares. */
export async function withSurvivors({ core, stack, observation, state }: Context): Promise<Observation> {
  if (!state || observation.failure) return observation;
  const deleted = await core.history.read(stack, (view) => lastDeletions(view, state));
  if (deleted.length === 0) return observation;

  const unread = new Set(observation.unchecked.map(({ address }) => address));
  const stored = new Map(observation.stored.filter(isCheckable).map((resource) => [resource.address, resource]));
  const readings = new Map(observation.readings.map((reading) => [reading.stored.address, reading]));
  const lookup = lookupIn(Array.from(stored.values(), asTerraform));
  for (const child of deleted) {
    for (const [row, link] of linksOf(child.type).filter(([{ form }]) => form === "list")) {
      const keys = new Set(declaredBy(child, row, link).map(({ key }) => key));
      for (const { address } of parentsOf(child, row, link, lookup)) {
        if (unread.has(address) || !(await core.history.read(stack, (view) => isUntouched(view, state, address))))
          continue;
        const reading = readings.get(address) ?? { stored: stored.get(address)!, observed: stored.get(address)! };
        readings.set(address, withoutItems(reading, row, keys));
      }
    }
  }
  return { ...observation, readings: [...readings.values()] };
}

function lastDeletions(view: StackView, state: StateRow): Relative[] {
  const { timeline, revisions } = view;
  const last = revisions.between(
    timeline.positionBefore(timeline.deployment(state.deployment)!.number),
    state.position,
  );
  return tombstonesOf(
    view,
    last.filter(({ action }) => action === "delete"),
    CHILD_TYPES,
  );
}

/** A parent that changed in the same deployment may have taken the child inline. */
function isUntouched(view: StackView, state: StateRow, address: string): boolean {
  const changed = view.revisions.lastAt(address, state.position)?.position ?? Infinity;
  const before = view.timeline.positionBefore(view.timeline.deployment(state.deployment)!.number);
  return changed <= before && !writersOf(view, address).some(({ id }) => id === state.deployment);
}

function withoutItems(reading: Reading, row: Ownership, keys: Set<string>): Reading {
  const { stored, observed } = reading;
  const name = String(nativePath(stored, [row.attribute])[0]);
  const list = member(stored.attributes, name);
  if (!observed || !Array.isArray(list)) return reading;
  const seen = new Set(inlineChildren(asTerraform(observed), row).map(({ key }) => key));
  const holding = (items: typeof list): RawResource => ({
    ...stored,
    attributes: { ...stored.attributes, [name]: items },
  });
  const survives = (entry: (typeof list)[number]): boolean => {
    const items = inlineChildren(asTerraform(holding([entry])), row);
    return items.length > 0 && items.every(({ key }) => keys.has(key) && seen.has(key));
  };
  return { ...reading, stored: holding(list.filter((entry) => !survives(entry))) };
}
