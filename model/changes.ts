import { type Change, cloudIdOf, keyOf, type Resource } from "./resource.ts";
import { equal } from "./value.ts";

/** What a plan said, and two states cannot show. Each list holds addresses. */
export interface Intent {
  /** Pairs of old and new address. */
  moves?: [string, string][];
  forgets?: string[];
  replaces?: string[];
}

/**
 * Pairs the resources that left a state with those that entered the next. Resources that are the same on both sides
 * may be left out of both lists.
 */
export function pairChanges<R extends Resource>(before: R[], after: R[], intent: Intent = {}): Change<R>[] {
  const gone = new Map(before.map((resource) => [keyOf(resource), resource]));
  const come = new Map(after.map((resource) => [keyOf(resource), resource]));
  const [forgets, replaces] = [new Set(intent.forgets), new Set(intent.replaces)];
  const changes: Change<R>[] = [];

  const pair = (old: R, next: R): void => {
    gone.delete(keyOf(old));
    come.delete(keyOf(next));
    if (old.address !== next.address) changes.push({ action: "move", before: old, after: next });
    else if (!sameResource(old, next)) {
      const replaced = isReplacement(old, next) || (replaces.has(next.address) && next.deposed === undefined);
      changes.push({ action: replaced ? "replace" : "update", before: old, after: next });
    }
  };

  for (const [from, to] of intent.moves ?? []) {
    const [old, next] = [gone.get(from), come.get(to)];
    if (old && next) pair(old, next);
  }
  for (const [key, next] of come) {
    const old = gone.get(key);
    if (old) pair(old, next);
  }
  if (gone.size > 0 && come.size > 0) {
    const arrivals = uniqueByCloudId(come.values());
    for (const [identity, old] of uniqueByCloudId(gone.values())) {
      const next = arrivals.get(identity);
      if (old && next) pair(old, next);
    }
  }
  for (const old of gone.values())
    changes.push({ action: forgets.has(old.address) ? "forget" : "delete", before: old });
  for (const next of come.values()) changes.push({ action: "create", after: next });
  return changes;
}

/** False for an update of dependencies alone, which matters to the graph but is no change to infrastructure. */
export function isMaterial({ action, before, after }: Change): boolean {
  return action !== "update" || before?.tainted !== after?.tainted || !equal(before?.attributes, after?.attributes);
}

function sameResource(a: Resource, b: Resource): boolean {
  return a.tainted === b.tainted && equal(a.dependencies, b.dependencies) && equal(a.attributes, b.attributes);
}

function isReplacement(old: Resource, next: Resource): boolean {
  const [a, b] = [cloudIdOf(old), cloudIdOf(next)];
  return next.mode === "managed" && a !== undefined && b !== undefined && a !== b;
}

/** An identity that several resources share maps to undefined: a move is only inferred when it is certain. */
function uniqueByCloudId<R extends Resource>(resources: Iterable<R>): Map<string, R | undefined> {
  const found = new Map<string, R | undefined>();
  for (const resource of resources) {
    const id = cloudIdOf(resource);
    if (id === undefined || resource.mode !== "managed" || resource.deposed !== undefined) continue;
    const identity = JSON.stringify([resource.provider, resource.type, id]);
    found.set(identity, found.has(identity) ? undefined : resource);
  }
  return found;
}
