import type { NewEvent, Outcome } from "./events.ts";

export type StepEvent = NewEvent<"resource.registered" | "resource.diffed" | "resource.refreshed" | "resource.applied">;

/** What a tool's stream of output shows that it did. It holds no attribute values. */
export interface Transcript {
  /** Milliseconds since the epoch. */
  started?: number | undefined;
  finished?: number | undefined;
  tool?: string | undefined;
  /** Missing if the run only planned or refreshed. */
  outcome?: Outcome | undefined;
  errors: string[];
  steps: StepEvent[];
}
