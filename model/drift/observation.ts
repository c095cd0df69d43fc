import { diffValues } from "../diff.ts";
import type { PathPattern } from "../path.ts";
import type { Plan } from "../plan.ts";
import { keyOf, type RawResource, type ResourceName } from "../resource.ts";

/** One look at a stack's real resources, whoever took it. Values are in clear. */
export interface Observation {
  /** Milliseconds since the epoch, where a file says when it was made. */
  time?: number | undefined;
  /** Every resource as the state had it, whether it was read or not. */
  stored: RawResource[];
  /** Those that were read and may differ. Any other that is not `unchecked` was found as it is stored. */
  readings: Reading[];
  unchecked: Unchecked[];
  /** `stored` may lack resources that the run was told to skip, with nothing to say so. */
  mayOmit?: boolean | undefined;
  /** Why the look ended early. The readings still count, but the lack of one proves nothing. */
  failure?: string | undefined;
}

export interface Reading {
  stored: RawResource;
  /** Missing if the resource is gone. */
  observed?: RawResource | undefined;
  /** The lists that the provider's schema declares to be sets. */
  sets?: PathPattern[] | undefined;
  /** The top-level attributes that the configuration is known to set, where a file shows it. */
  declared?: string[] | undefined;
}

export interface Unchecked {
  address: string;
  reason: string;
}

export function isCheckable({ mode, deposed }: ResourceName): boolean {
  return mode === "managed" && deposed === undefined;
}

/** What a plan saw when it refreshed. `declaredAt` reads its configuration. */
export function observationOfPlan(plan: Plan, declaredAt?: (address: string) => string[] | undefined): Observation {
  const changes = new Map(plan.changes.filter(isCheckable).map((change) => [change.address, change]));
  const readings = plan.drift.flatMap(({ address, before, after }): Reading[] => {
    if (!before || !isCheckable(before)) return [];
    // The configuration hides dynamic blocks, but what a plan would change is declared too.
    const change = changes.get(address);
    const planned = diffValues(change?.before?.attributes, change?.after?.attributes).map(({ path }) => `${path[0]}`);
    // A pure move is listed as drift too, with the old address on its stored side.
    return [{ stored: { ...before, address }, observed: after, declared: declaredAt?.(address)?.concat(planned) }];
  });
  const stored = new Map([...plan.prior, ...readings.map((each) => each.stored)].map((each) => [keyOf(each), each]));
  // A plan lists every resource that it considered, changed or not, so one that is missing was not a target.
  // Terraform does not read one that it forgets.
  const considered = new Set(
    [...plan.changes.filter(({ action }) => action !== "forget"), ...plan.drift].map(({ address }) => address),
  );
  const skipped = plan.refreshOnly
    ? []
    : plan.prior.filter((each) => isCheckable(each) && !considered.has(each.address));
  return {
    time: plan.time,
    stored: [...stored.values()],
    readings,
    unchecked: skipped.map(({ address }) => ({ address, reason: "the plan did not cover it" })),
    failure: plan.errored ? "the plan stopped at an error" : undefined,
  };
}
