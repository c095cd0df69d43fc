import { Problem } from "../../../model/problem.ts";
import { Pacer } from "../../pacer.ts";
import type { History } from "../history.ts";
import type { Follower } from "../projection.ts";
import type { StackView } from "../stack-view.ts";
import type { StateRow } from "../timeline.ts";

/** A query that yields wherever it can be interrupted. */
export type Sliced<T> = Generator<void, T>;

/** Like `History.read`, but other requests are served between slices. New states can arrive meanwhile. */
export async function readInSlices<T>(
  history: History,
  stack: string,
  ask: (view: StackView) => Sliced<T>,
  followers: Follower[] = [],
): Promise<T> {
  const pacer = new Pacer();
  let started: { steps: Sliced<T>; state: StateRow | undefined } | undefined;
  const slice = (view: StackView): IteratorResult<void, T> => {
    if (started) checkUnmoved(view, started.state);
    else started = { steps: ask(view), state: view.timeline.state() };
    let step = started.steps.next();
    while (!step.done && !pacer.due) step = started.steps.next();
    return step;
  };
  for (; ; await pacer.pause()) {
    const { done, value } = await history.read(stack, slice, followers);
    if (done) return value;
  }
}

export function* mapInSlices<T, U>(items: Iterable<T>, change: (item: T) => U): Sliced<U[]> {
  const changed: U[] = [];
  for (const item of items) {
    changed.push(change(item));
    yield;
  }
  return changed;
}

/** Attaching earlier history gives every later state another position. */
export function checkUnmoved({ timeline, stream }: StackView, state: StateRow | undefined): void {
  if (!state || timeline.state(state.position)?.version === state.version) return;
  throw new Problem("conflict", `earlier history was attached to ${stream.name} during the query; ask again`);
}
