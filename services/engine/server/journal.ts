// A run saves each step as an edit, which costs the same in a stack of any size. The state is written once, at its end.
import { parseJson, stringifyJson } from "../../../model/json.ts";
import { Problem } from "../../../model/problem.ts";
import type { Caller } from "../../access/caller.ts";
import type { Core } from "../../core.ts";
import type { DeploymentRow, Timeline } from "../../history/timeline.ts";
import { hashDocument } from "../../log/document-codec.ts";
import type { Draft } from "../../log/draft.ts";
import type { Stream } from "../../log/store.ts";
import { Snapshot } from "../../record/snapshot.ts";
import { StateWriter } from "../../record/state-writer.ts";
import { type Edit, StateFile } from "../state-file.ts";
import { doubtsOf } from "./doubts.ts";
import type { StepReport } from "./schemas.ts";

export async function recordSteps(
  core: Core,
  caller: Caller,
  { stack, run }: { stack: string; run: string },
  report: StepReport,
): Promise<void> {
  checkEdits(report.edits as Edit[]);
  await core.log.write(stack, caller.name, (draft) => {
    checkHolder(core.history.timeline(draft.stream), caller, run);
    const at = { deployment: run };
    for (const { address, ...data } of report.settled) draft.add({ type: "engine.settled", ...at, address, data });
    if (report.edits.length > 0)
      draft.add({
        type: "engine.saved",
        ...at,
        data: { edits: report.edits.length },
        raw: { edits: stringifyJson(report.edits) },
      });
    for (const { address, ...step } of report.results)
      draft.add({ type: "resource.applied", ...at, address, data: { evidence: "stream", ...step } });
    for (const { address, ...data } of report.intents) draft.add({ type: "engine.intended", ...at, address, data });
  });
}

export function checkHolder(timeline: Timeline, caller: Caller, run: string): void {
  const lock = timeline.lock();
  if (lock?.deployment !== run || lock.actor !== caller.name)
    throw new Problem("conflict", "the run no longer holds the stack's lock");
}

/** Writes the state that the lock's run has saved, if an engine holds it. It must come before the lock is released. */
export async function saveJournal(core: Core, draft: Draft): Promise<void> {
  const run = engineRun(core, draft.stream);
  if (!run || hasState(core, draft.stream, run)) return;
  for (const { address, deposed, action, deployment } of doubtsOf(core.db, draft.stream)) {
    const data = { evidence: "stream", action, deposed: deposed || undefined, outcome: "started" } as const;
    if (deployment === run.id) draft.add({ type: "resource.applied", deployment, address, data });
  }
  const bytes = withJournal(core, draft.stream, run);
  if (!bytes) return;
  const writer = new StateWriter(core.history, draft, core.history.timeline(draft.stream).state());
  writer.write(writer.parse(bytes, await hashDocument(bytes)), { deployment: run.id });
}

/** The current state, with whatever a run that has not ended has saved. */
export function latestState(core: Core, stream: Stream): Buffer | undefined {
  const run = engineRun(core, stream);
  return (run && !hasState(core, stream, run) && withJournal(core, stream, run)) || writtenState(core, stream);
}

function engineRun({ history }: Core, stream: Stream): DeploymentRow | undefined {
  const timeline = history.timeline(stream);
  const id = timeline.lock()?.deployment;
  const deployment = id ? timeline.deployment(id) : undefined;
  return deployment?.source === "engine" ? deployment : undefined;
}

function hasState({ history }: Core, stream: Stream, run: DeploymentRow): boolean {
  return history.timeline(stream).state()?.deployment === run.id;
}

function writtenState({ history }: Core, stream: Stream): Buffer | undefined {
  const state = history.timeline(stream).state();
  return state && history.snapshots.bytes(stream, state);
}

function withJournal(core: Core, stream: Stream, run: DeploymentRow): Buffer | undefined {
  let state: StateFile | undefined;
  for (const event of core.history.store.events(stream, run.version)) {
    if (event.type !== "engine.saved" || event.deployment !== run.id) continue;
    state ??= new StateFile(writtenState(core, stream)?.toString());
    for (const edit of parseJson(event.raw.edits) as unknown as Edit[]) state.edit(edit);
  }
  return state && Buffer.from(state.print());
}

/** An edit that no state can hold would leave a lock that can never be released. */
function checkEdits(edits: Edit[]): void {
  if (edits.length === 0) return;
  const state = new StateFile(undefined);
  for (const edit of edits) state.edit(edit);
  Snapshot.parse(Buffer.from(state.print()));
}
