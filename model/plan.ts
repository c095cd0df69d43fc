import type { Action, RawResource, ResourceName } from "./resource.ts";
import type { Attributes } from "./value.ts";

/** An action that a newer tool invents is kept as its own text. */
export type PlannedAction = Action | "no-op" | "read" | (string & {});

export interface PlannedChange extends ResourceName {
  action: PlannedAction;
  /** The address that it moves from. A move that changes nothing else has the action `move`. */
  movedFrom?: string | undefined;
  importing?: boolean | undefined;
  reason?: string | undefined;
  before?: RawResource | undefined;
  /** Holds `UNKNOWN` wherever a value is only known after the apply. */
  after?: RawResource | undefined;
  /** The unknown top-level attributes that are computed from one attribute of another resource, and nothing else. */
  references?: Record<string, Reference> | undefined;
  /** Top-level attributes that the program is known to set. It may set others too, as with a dynamic block. */
  declared?: string[] | undefined;
}

export interface Reference {
  address: string;
  attribute: string;
}

/** What a tool meant to do, and what it saw when it refreshed. Values are in clear. */
export interface Plan {
  /** Milliseconds since the epoch, where the tool wrote a time. */
  time?: number | undefined;
  /** Planning stopped early, so a missing change proves nothing. */
  errored: boolean;
  /** The resources before the plan, as refreshed. */
  prior: RawResource[];
  /** `prior` leaves out resources that do not change. */
  partial?: boolean | undefined;
  changes: PlannedChange[];
  /** What the refresh found: `before` is the stored resource, and `after` the real one, or missing if it is gone. */
  drift: PlannedChange[];
  /** Sensitive values outside any resource (variables, outputs), by name. */
  secrets: Attributes;
  /** It only looks at the cloud, and proposes nothing. */
  refreshOnly: boolean;
}

export type PlanCounts = Record<"create" | "update" | "delete" | "replace", number>;

export function countChanges({ changes }: Pick<Plan, "changes">): PlanCounts {
  const counts: PlanCounts = { create: 0, update: 0, delete: 0, replace: 0 };
  for (const { mode, action } of changes) {
    if (mode === "managed" && Object.hasOwn(counts, action)) counts[action as keyof PlanCounts]++;
  }
  return counts;
}
