// The states of a run: the one that it found, and those that it left.
import { about, Problem } from "../../../model/problem.ts";
import type { Core } from "../../core.ts";
import type { DeploymentRow, StateRow } from "../../history/timeline.ts";
import type { Draft } from "../../log/draft.ts";
import type { HashedFile } from "../attach.ts";
import { liveRange } from "../live.ts";
import { newDeploymentId, StateWriter } from "../state-writer.ts";
import { StepRecorder } from "../steps.ts";

/** What changed since statetape last saw the stack is a deployment of its own, so that the run is not blamed for it. */
export function addFoundState(core: Core, draft: Draft, file: HashedFile, time: number): void {
  if (file.bytes.length === 0) {
    checkNotServed(core, draft);
    return;
  }
  const current = core.history.timeline(draft.stream).state();
  const writer = new StateWriter(core.history, draft, current);
  const state = about("the state", () => writer.parse(file.bytes, file.hash));
  const { serial, lineage } = state.snapshot.header;
  // Another run can finish between the moment that this state was read and now.
  const isOlder = current?.lineage === lineage && serial !== undefined && serial < (current?.serial ?? 0);
  if (isOlder || writer.repeats(state) || (!current && state.snapshot.count === 0)) return;
  checkNotServed(core, draft);

  const deployment = newDeploymentId();
  draft.add({
    type: "deployment.started",
    deployment,
    time,
    data: { source: "import", claims: {}, approximate: true },
  });
  new StepRecorder(core.history, draft, deployment).state(writer.changes(state), time);
  writer.write(state, { deployment, time });
  draft.add({ type: "deployment.finished", deployment, time, data: { outcome: "recorded" } });
}

export function addState(core: Core, draft: Draft, deployment: DeploymentRow, file: HashedFile, time: number): void {
  const timeline = core.history.timeline(draft.stream);
  const writer = new StateWriter(core.history, draft, timeline.state(deployment.position));
  const state = about("the state", () => writer.parse(file.bytes, file.hash));
  if (writer.repeats(state)) return;
  if (deployment.source === "engine") {
    if (timeline.lock()?.id !== deployment.id) throw new Problem("conflict", "the run does not hold the stack's lock");
    writer.write(state, { deployment: deployment.id, time });
    return;
  }
  const later = timeline.statesAfter(deployment.position);
  const { serial, lineage } = state.snapshot.header;
  const isSame = (row: StateRow): boolean => serial !== undefined && row.serial === serial && row.lineage === lineage;
  // The backend was statetape after all, at an address that does not show it.
  if (later.some((row) => isSame(row) && timeline.deployment(row.deployment)!.source === "backend")) return;
  // A tool that does not refuse a stale plan can apply after a run that began later. Its state is then the current one.
  if (serial === undefined && later.length > 0 && later.at(-1)!.time < time) {
    addFoundState(core, draft, file, time);
    return;
  }
  checkNotServed(core, draft, deployment);
  // A spooled state goes back into its own place, and is never later than what follows it.
  writer.write(state, { deployment: deployment.id, time: Math.min(time, later[0]?.time ?? time) });
}

/** Logs what a run's states changed without its plan or stream showing it. Only at the end have all its steps come. */
export function accountForStates(
  { history }: Core,
  draft: Draft,
  { number, position }: DeploymentRow,
  steps: StepRecorder,
  time: number,
): void {
  const timeline = history.timeline(draft.stream);
  const before = timeline.positionBefore(number);
  if (position === before) return;
  const last = timeline.state(position)!;
  const state = { snapshot: history.snapshots.get(draft.stream, last), digest: last.digest, matches: [] };
  steps.state(new StateWriter(history, draft, timeline.state(before)).changes(state, steps.intent), time);
}

/** A copy from another backend must never become the state that tools read from this one. */
function checkNotServed(core: Core, { stream }: Draft, run?: DeploymentRow): void {
  const { last } = liveRange(core.db, stream);
  if (last === null || (run && run.number < last)) return;
  throw new Problem(
    "conflict",
    `statetape is the backend of ${stream.name}, and this folder keeps its state elsewhere; check the stack's name`,
  );
}
