import { asTerraform } from "../../model/bridge/bridge.ts";
import { dependencyName } from "../../model/dependencies.ts";
import type { Compared } from "../../model/drift/classify.ts";
import { isReal } from "../../model/drift/difference.ts";
import { explain, type Relative, rowOf } from "../../model/drift/explain.ts";
import { isCheckable } from "../../model/drift/observation.ts";
import { explainUndeclared } from "../../model/drift/undeclared.ts";
import { append } from "../../model/groups.ts";
import { lookupIn } from "../../model/ownership/lookup.ts";
import type { StackView } from "../history/stack-view.ts";
import { Pacer } from "../pacer.ts";
import type { Context } from "./context.ts";
import { askOtherStacks, resourcesOf, type Types } from "./relatives.ts";
import { lastRefreshOf, tombstonesBetween } from "./tombstones.ts";

/**
 * Mutes what standalone children account for. Each source of children costs more than the one before, and is asked
 * only while something is left to explain: the observation, the stack's history, and then other stacks. The
 * configuration has the last word, and only on a list that may be older than the history.
 */
export async function explainByChildren(context: Context, compared: Compared[]): Promise<void> {
  const { core, stack, observation, state, time } = context;
  const readings = new Map(compared.map((reading) => [reading.stored.address, reading]));
  const now = observation.stored.filter(isCheckable).flatMap((resource) => {
    const reading = readings.get(resource.address);
    return reading ? (reading.observed ?? []) : resource;
  });
  let live: Relative[] = now.map(asTerraform);
  // A child that has itself drifted has a finding of its own.
  let removed: Relative[] = compared
    .filter((each) => each.differences.some(isReal))
    .map((each) => asTerraform(each.stored));

  let [parents, types] = [compared, childTypesOf(compared)];
  const pacer = new Pacer();
  const isSettled = async (): Promise<boolean> => {
    const family = { live: lookupIn(live), removed: lookupIn(removed) };
    for (const each of parents) {
      if (each.observed) each.differences = explain(each.stored, each.observed, each.differences, family);
      if (pacer.due) await pacer.pause();
    }
    parents = parents.filter((each) => childTypesOf([each]).size > 0);
    types = childTypesOf(parents);
    return parents.length === 0;
  };
  if (types.size === 0 || (await isSettled())) return;

  let since = time;
  let remembered = new Set<Compared>();
  if (state) {
    await core.history.read(stack, (view) => {
      const refreshes = parents.map(({ stored }) => lastRefreshOf(view, stored.address, state.position));
      const oldest = refreshes.reduce((a, b) => (a.position <= b.position ? a : b));
      const unlisted = unlistedIn(view, context, types);
      since = oldest.time;
      remembered = new Set(parents.filter((_, index) => refreshes[index]!.position > 0));
      removed = removed.concat(tombstonesBetween(view, oldest.position, state.position, types));
      // A file that lists its whole state has lost these since. One that lists only its drift says nothing of them.
      if (observation.stored.length > observation.readings.length) removed = removed.concat(unlisted);
      else live = live.concat(unlisted);
    });
    if (await isSettled()) return;
  }

  const search = { stack, types, time, own: parents.map(({ stored }) => stored) };
  const others = await askOtherStacks(core.history, search, (view, at) => {
    const tag = (resource: Relative): Relative => ({ ...resource, stack: view.stream.name });
    const after = view.timeline.stateAtTime(since)?.position ?? 0;
    return [
      {
        live: resourcesOf(view, at, types).map(tag),
        removed: tombstonesBetween(view, after, at.position, types).map(tag),
      },
    ];
  });
  live = live.concat(...others.map((each) => each.live));
  removed = removed.concat(...others.map((each) => each.removed));
  if (await isSettled()) return;

  const [children, blocks] = [lookupIn(live), new Map<string, Relative[]>()];
  for (const resource of now) append(blocks, dependencyName(resource.address), asTerraform(resource));
  for (const each of parents.filter((parent) => !remembered.has(parent))) {
    each.differences = explainUndeclared(each, blocks.get(dependencyName(each.stored.address))!, children);
  }
}

function unlistedIn(view: StackView, { observation, state }: Context, types: Types): Relative[] {
  const listed = new Set(observation.stored.map(({ address }) => address));
  return resourcesOf(view, state!, types).filter(({ address }) => !listed.has(address));
}

/** The types of child that could explain what is still real. */
function childTypesOf(compared: Compared[]): Types {
  const rows = compared.flatMap(({ stored, observed, differences }) =>
    observed ? differences.filter(isReal).flatMap((difference) => rowOf(stored, observed, difference) ?? []) : [],
  );
  return new Set(rows.flatMap((row) => row.children.map(({ type }) => type)));
}
