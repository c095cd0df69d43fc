import { Problem } from "../../../model/problem.ts";
import { Pacer, type Sliced } from "../../pacer.ts";
import type { History } from "../history.ts";
import type { Follower } from "../projection.ts";
import type { StackView } from "../stack-view.ts";
import type { StateRow } from "../timeline.ts";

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
    return pacer.run(started.steps);
  };
  for (; ; await pacer.pause()) {
    const { done, value } = await history.read(stack, slice, followers);
    if (done) return value;
  }
}

/** Attaching earlier history gives every later state another position. */
export function checkUnmoved({ timeline, stream }: StackView, state: StateRow | undefined): void {
  if (!state || timeline.state(state.position)?.version === state.version) return;
  throw new Problem("conflict", `earlier history was attached to ${stream.name} during the query; ask again`);
}
