// Steps from resources that are at hand, and not in the log: a plan's, an observation's or a test's.
import { type Intent, pairChanges } from "../model/changes.ts";
import { type Change, keyOf, type RawResource } from "../model/resource.ts";
import { equal, member } from "../model/value.ts";
import { affectedAttributes, type Moment, type Origin, type Step, Version } from "./version.ts";
import type { World } from "./world.ts";

export interface Source {
  moment: Moment;
  redactor: Origin["redactor"];
}

export function versionOf(raw: RawResource, { moment, redactor }: Source, earlier?: Version): Version {
  const { address, deposed, type, mode, provider, attributes } = raw;
  const old = earlier?.raw.attributes;
  const names = new Set([...Object.keys(attributes), ...Object.keys(old ?? {})]);
  const changed = old && [...names].filter((name) => !equal(member(old, name), member(attributes, name)));
  const origin: Origin = { redactor, read: () => raw, earlier: () => earlier };
  return new Version(
    { address, deposed, type, mode, provider },
    moment,
    changed && affectedAttributes(changed),
    origin,
  );
}

/** The steps from the world's current resources to a complete new set of them. */
export function stepsTo(world: World, resources: RawResource[], source: Source, intent?: Intent): Step[] {
  const before = Array.from(world.current.versions.values(), (version) => version.raw);
  return stepsOf(world, pairChanges(before, resources, intent), source);
}

/** Each change's `before` names a current resource. */
export function stepsOf(world: World, changes: Change<RawResource>[], source: Source): Step[] {
  const { versions } = world.current;
  const identities = new Map(Array.from(versions, ([identity, { name }]) => [keyOf(name), identity]));
  let last = 0;
  for (const layer of world.layers) for (const identity of layer.versions.keys()) last = Math.max(last, identity);
  return changes.map(({ action, before, after }) => {
    const identity = (before && identities.get(keyOf(before))) ?? ++last;
    return { identity, action, version: after && versionOf(after, source, versions.get(identity)) };
  });
}
