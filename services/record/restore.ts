import { Problem } from "../../model/problem.ts";
import type { Core } from "../core.ts";
import { findRawState } from "../history/queries/raw-state.ts";
import { hashDocument } from "../log/document-codec.ts";
import { newDeploymentId, StateWriter } from "./state-writer.ts";

/** Makes an earlier or refused state the current one again, byte for byte, as a new deployment. */
export function restoreState(
  core: Core,
  stack: string,
  actor: string,
  at: string,
): Promise<{ deployment: number; restores: number }> {
  const { history } = core;
  return core.log.write(stack, actor, async (draft) => {
    const timeline = history.timeline(history.stack(stack));
    const lock = timeline.lock();
    if (lock)
      throw new Problem("conflict", `${stack} is locked by ${lock.actor}; wait, or run \`statetape unlock ${stack}\``);
    const found = findRawState(history, draft.stream, at, draft.now);
    const bytes = history.snapshots.bytes(draft.stream, found);
    const writer = new StateWriter(history, draft, timeline.state());
    const number = (timeline.lastDeployment()?.number ?? 0) + 1;
    const state = writer.parse(bytes, await hashDocument(bytes));
    // No step is logged: only the record changes, and nothing is applied.
    const deployment = newDeploymentId();
    draft.add({ type: "deployment.started", deployment, data: { source: "restore", claims: {} } });
    writer.write(state, { deployment, restores: found.version });
    draft.add({ type: "deployment.finished", deployment, data: { outcome: "succeeded" } });
    return { deployment: number, restores: found.version };
  });
}
