// In what order a run's steps may happen.
import { append } from "../../model/groups.ts";
import { keyOf } from "../../model/resource.ts";
import type { Change } from "./change.ts";
import { nameOfObject } from "./state-file.ts";
import { dependenciesOf, withoutKey } from "./stored.ts";
import { inDependencyOrder } from "./topology.ts";

/** `make` creates, updates or reads; `remove` deletes; a `barrier` only waits. A replacement has both of the first two. */
export interface Task {
  kind: "make" | "remove" | "barrier";
  change: Change;
  needs: Set<Task>;
}

export interface Order {
  /** Each comes after those that it needs. */
  tasks: Task[];
  /** The replacements that create the new object before they delete the old one. */
  createsFirst: Set<Change>;
}

export function orderSteps(changes: Change[]): Order {
  const tasksFor = (kind: Task["kind"], chosen: Change[]): Map<Change, Task> =>
    new Map(chosen.map((change) => [change, { kind, change, needs: new Set() }]));
  const makes = tasksFor(
    "make",
    changes.filter(({ declaration }) => declaration),
  );
  const removes = tasksFor(
    "remove",
    changes.filter(({ action }) => ["delete", "replace", "forget"].includes(action)),
  );
  const declared = new Map(Array.from(makes.keys(), (change) => [change.name.address, change]));
  const usesOf = (change: Change): Change[] =>
    (change.declaration?.dependencies ?? []).map((address) => declared.get(address)!);
  const usedBefore = earlierUses(changes);

  // An object that outlives the creation of its successor keeps alive all that it used. A Set visits what is added to it.
  const late = new Set(
    [...removes.keys()].filter(({ action, declaration }) => action === "replace" && declaration!.createBeforeDestroy),
  );
  for (const change of late) for (const used of usedBefore(change)) if (removes.has(used)) late.add(used);

  for (const [change, make] of makes) for (const used of usesOf(change)) make.needs.add(makes.get(used)!);
  for (const [change, remove] of removes) {
    for (const used of usedBefore(change)) removes.get(used)?.needs.add(remove);
    const make = makes.get(change);
    if (make && late.has(change)) remove.needs.add(make);
    else make?.needs.add(remove);
  }

  // What follows is only preferred, and gives way where it would make a cycle.
  for (const [change, make] of makes) {
    // An object is deleted after those that used it have let go of it.
    for (const used of new Set([...usedBefore(change), ...usesOf(change)]))
      if (removes.has(used) && (late.has(used) || !used.declaration)) prefer(removes.get(used)!, make);
    // An object is not deleted for its replacement until the inputs of that are known.
    if (removes.has(change) && !late.has(change))
      for (const used of usesOf(change)) prefer(removes.get(change)!, makes.get(used)!);
  }
  freeNamesFirst([...makes.values()], [...removes.values()]);

  const tasks = inDependencyOrder(
    [...removes.values(), ...makes.values()],
    ({ needs }) => needs,
    ({ change }) => keyOf(change.name),
  );
  return { tasks, createsFirst: new Set([...late].filter(({ action }) => action === "replace")) };
}

/** What each object depended on when it was last applied. Terraform's addresses have no keys, and stand for all. */
function earlierUses(changes: Change[]): (change: Change) => Change[] {
  const byAddress = new Map<string, Change[]>();
  for (const change of changes.filter(({ stored }) => stored)) {
    const { address } = nameOfObject(change.stored!);
    for (const key of new Set([address, withoutKey(address)])) append(byAddress, key, change);
  }
  return (change) => {
    const used = change.stored ? dependenciesOf(change.stored).flatMap((address) => byAddress.get(address) ?? []) : [];
    return used.filter((other) => other.name.address !== change.name.address);
  };
}

/** A new object may take the name of one that is going, so it waits for the deletions of its type. */
function freeNamesFirst(makes: Task[], removes: Task[]): void {
  const barriers = new Map<string, Task>();
  const leaving = removes.filter(({ change }) => change.action === "delete");
  const creates = makes.filter(({ change }) => change.action === "create" || change.action === "replace");
  const types = new Set(leaving.map(({ change }) => change.name.type));
  for (const make of creates.filter(({ change }) => types.has(change.name.type))) {
    const { type } = make.change.name;
    if (!barriers.has(type)) barriers.set(type, { kind: "barrier", change: make.change, needs: new Set() });
    make.needs.add(barriers.get(type)!);
  }
  for (const remove of leaving) {
    const barrier = barriers.get(remove.change.name.type);
    if (barrier) prefer(barrier, remove);
  }
}

function prefer(task: Task, first: Task): void {
  const before = new Set([first]);
  for (const each of before) for (const need of each.needs) before.add(need);
  if (!before.has(task)) task.needs.add(first);
}
