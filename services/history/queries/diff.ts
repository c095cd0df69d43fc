import { type Intent, isMaterial, pairChanges } from "../../../model/changes.ts";
import { diffValues } from "../../../model/diff.ts";
import { comparePaths, formatPath } from "../../../model/path.ts";
import { type Action, type Change, keyOf, type Mode, type RawResource } from "../../../model/resource.ts";
import type { Redactor } from "../../../model/secrets/redactor.ts";
import type { Value } from "../../../model/value.ts";
import { mapInSlices, type Sliced } from "../../pacer.ts";
import type { StackView } from "../stack-view.ts";
import { byText, type Page, type PageRequest, pageOfSorted } from "./page.ts";
import type { Point } from "./point.ts";

export interface AttributeChange {
  path: string;
  before: Value;
  after: Value;
}

export interface ChangeView {
  address: string;
  deposed?: string | undefined;
  type: string;
  mode: Mode;
  action: Action;
  movedFrom?: string | undefined;
  /** Set when the change taints the resource or clears its taint. */
  tainted?: boolean | undefined;
  attributes: AttributeChange[];
}

/** What changed from one point to another. Either may be the earlier. */
export function* diffPoints(view: StackView, from: Point, to: Point, request: PageRequest): Sliced<Page<ChangeView>> {
  const [a, b] = [from.state && view.snapshot(from.state), to.state && view.snapshot(to.state)];
  const { before, after } = b ? yield* b.changedSince(a) : { before: a?.resources() ?? [], after: [] };
  const intent = intentBetween(view, from.state?.position ?? 0, to.state?.position ?? 0);
  const sortKey = ({ before, after, action }: Change): string => `${keyOf((after ?? before)!)} ${action}`;
  const changes = pairChanges(before, after, intent).filter(isMaterial).sort(byText(sortKey));
  const { items, next } = pageOfSorted(changes, request, sortKey);
  return { items: yield* mapInSlices(items, (change) => viewChange(change, view.redactor)), next };
}

export function viewChange({ action, before, after }: Change<RawResource>, redactor: Redactor): ChangeView {
  const { address, deposed, type, mode } = (after ?? before)!;
  const [a, b] = [before, after].map((side) => (side ? redactor.resource(side).attributes : {}));
  const attributes = diffValues(a, b)
    .sort((x, y) => comparePaths(x.path, y.path))
    .map(({ path, before = null, after = null }) => ({ path: formatPath(path), before, after }))
    .filter((change) => change.before !== change.after);
  const tainted = after && before?.tainted !== after.tainted ? Boolean(after.tainted) : undefined;
  return {
    address,
    deposed,
    type,
    mode,
    action,
    movedFrom: action === "move" ? before!.address : undefined,
    tainted,
    attributes,
  };
}

function intentBetween({ revisions }: StackView, from: number, to: number): Intent {
  const intent: Required<Intent> = { moves: [], forgets: [], replaces: [] };
  for (const identity of new Set(
    revisions.unusualBetween(Math.min(from, to), Math.max(from, to)).map((row) => row.identity),
  )) {
    const [first, last] = [from, to].map((position) => revisions.before(identity, position + 1, 1)[0]);
    if (!first?.length || !last) continue;
    const [old, address] = [revisions.name(first).address, revisions.name(last).address];
    if (last.action === "forget") intent.forgets.push(old);
    else if (last.length > 0 && old !== address) intent.moves.push([old, address]);
    else if (last.action === "replace") intent.replaces.push(address);
  }
  return intent;
}
