import type { Observation } from "../../model/drift/observation.ts";
import type { Core } from "../core.ts";
import type { StateRow } from "../history/timeline.ts";

/** An observation, and its place in a stack's history. */
export interface Context {
  core: Core;
  stack: string;
  observation: Observation;
  time: number;
  /** The state that it was compared with. Missing if the stack has no readable history. */
  state: StateRow | undefined;
}
