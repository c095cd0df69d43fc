// What a preview comes to: the order of its steps, whether it may go ahead, and what the user is told.
import { withoutSuspects } from "../../model/drift/classify.ts";
import { countChanges, type PlanCounts } from "../../model/plan.ts";
import { keyOf } from "../../model/resource.ts";
import { type Attributes, equal, member, type Value } from "../../model/value.ts";
import { LOCAL_TYPES } from "../providers/provider.ts";
import type { Change, Doubt, Preview } from "./change.ts";
import { type Doubts, weighDoubts } from "./doubts.ts";
import { type Order, orderSteps } from "./order.ts";
import { hasDrifted, planFile } from "./plan-file.ts";
import type { Review } from "./server/schemas.ts";
import { Settlement } from "./settle.ts";
import { nameOfObject, type StateFile } from "./state-file.ts";

/** What the user has said about what would otherwise stop a run. */
export interface Assurances {
  /** Addresses of interrupted creations that left nothing behind. */
  settle?: string[] | undefined;
  /** So much has really disappeared. */
  acceptMissing?: boolean | undefined;
}

export interface Summary {
  changes: PlanCounts;
  /** The addresses of which only the state's record changes: options, dependencies, data sources. */
  bookkeeping: string[];
  changedOutputs: string[];
  /** Steps that an interrupted run began. One that creates may have left an object outside the state. */
  interrupted: (Doubt & { settled: boolean })[];
  hasWork: boolean;
}

/** What a run would do. It holds no secret. */
export type Proposal = Summary & Review;

export interface Prepared {
  preview: Preview;
  order: Order;
  settlement: Settlement;
  doubts: Doubts;
  file: Buffer;
  summary: Summary;
  /** Why it must not be applied. */
  refusals: string[];
}

export function prepare(
  preview: Preview,
  state: StateFile,
  known: Doubt[],
  { settle = [], acceptMissing }: Assurances,
): Prepared {
  const { operation, changes, dropped } = preview;
  const [order, settlement] = [orderSteps(changes), new Settlement(preview)];
  const doubts = weighDoubts(known, changes, settle);
  const [bookkeeping, changedOutputs] = [settlement.bookkeeping(), namesOfChanged(state.outputs, preview.outputs)];
  const steps = changes.filter(operation === "refresh" ? hasDrifted : isStep);
  const summary = {
    changes: countChanges({ changes: changes.map(({ name, action }) => ({ ...name, action })) }),
    bookkeeping,
    changedOutputs,
    interrupted: known.map((doubt) => ({ ...doubt, settled: doubts.settled.includes(doubt) })),
    hasWork: [steps, dropped, bookkeeping, changedOutputs, doubts.settled].some((list) => list.length > 0),
  };
  const refusals = [...doubts.refusals, ...(acceptMissing ? [] : suspicionsOf(changes, known))];
  return { preview, order, settlement, doubts, file: planFile(preview, order.createsFirst), summary, refusals };
}

function isStep({ action, importing, stored, name }: Change): boolean {
  return (
    action !== "no-op" || importing === true || (stored !== undefined && nameOfObject(stored).address !== name.address)
  );
}

function namesOfChanged(before: Attributes, after: Attributes): string[] {
  const essence = (outputs: Attributes, name: string): Value => {
    const output = member(outputs, name);
    return [member(output, "value") ?? null, member(output, "sensitive") ?? false];
  };
  return Object.keys({ ...before, ...after }).filter((name) => !equal(essence(before, name), essence(after, name)));
}

/** Wrong credentials look just like an emptied account, and going on would forget or duplicate everything. */
function suspicionsOf(changes: Change[], doubts: Doubt[]): string[] {
  // An interrupted run was deleting these, so their absence is no surprise.
  const expected = new Set(doubts.filter(({ action }) => action === "delete").map(keyOf));
  const read = changes.filter(
    ({ upgraded, name }) => upgraded && !LOCAL_TYPES.has(name.type) && !expected.has(keyOf(name)),
  );
  const stored = read.map(({ name }) => ({ ...name, attributes: {}, dependencies: [], sensitive: [] }));
  const readings = read.flatMap(({ prior, importing }, index) =>
    !prior || importing ? [{ stored: stored[index]! }] : [],
  );
  const { suspects } = withoutSuspects({ stored, readings, unchecked: [] });
  return suspects.map(({ note }) => `${note}. If they really are gone, run again with --accept-missing`);
}
