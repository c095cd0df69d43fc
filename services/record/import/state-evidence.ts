// What an imported state shows about the run that wrote it, when no transcript does.
import type { Change, ResourceName } from "../../../model/resource.ts";
import type { StepEvent } from "../../../model/transcript.ts";
import type { PendingOperation, StateHeader } from "../state-format.ts";

/** Pulumi stamps a state with the time at each run, and keeps the stamp when the state is edited or imported. */
export function isEditOf(previous: StateHeader | undefined, { time }: StateHeader): boolean {
  return time !== undefined && time === previous?.time;
}

/** An operation stays pending through later runs, until someone settles it. */
export function newlyPending(previous: StateHeader | undefined, { pending = [] }: StateHeader): PendingOperation[] {
  const keyOf = ({ action, address }: PendingOperation): string => `${action} ${address}`;
  const earlier = new Set(previous?.pending?.map(keyOf));
  return pending.filter((operation) => !earlier.has(keyOf(operation)));
}

export function unfinished({ address, action }: PendingOperation, time: number): StepEvent {
  return { type: "resource.applied", time, address, data: { evidence: "state", action, outcome: "started" } };
}

/** A change that a refresh found in the cloud and saved. Nothing was applied. */
export function absorbed({ action, before, after }: Change<ResourceName>, time: number): StepEvent {
  const { address, deposed } = (after ?? before)!;
  return { type: "resource.refreshed", time, address, data: { evidence: "state", action, deposed } };
}
