export interface StepName {
  action: string;
  deposed?: string | undefined;
}

declare module "../../../model/events.ts" {
  interface EventPayloads {
    /** A provider is about to be called. Until a `resource.applied` gives the result, the step is in doubt. */
    "engine.intended": { data: StepName };
    /** Edits to the state, as JSON. They become part of it when the run ends or its lock is broken. */
    "engine.saved": { data: { edits: number }; raw: { edits: string } };
    /** An earlier run's doubt is settled: the object was looked at, or someone said that it does not exist. */
    "engine.settled": { data: StepName };
    /** A node takes on the reconciliation that was due at `tick`. */
    "engine.scheduled": { data: { tick: number } };
  }
}
