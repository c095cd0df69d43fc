import { type PathPattern, parsePath } from "../../model/path.ts";
import type { Action } from "../../model/resource.ts";
import { isInPeriod, type Period } from "../../model/time.ts";
import type { Core } from "../core.ts";
import type { History } from "../history/history.ts";
import { type ChangeView, viewChange } from "../history/queries/diff.ts";
import { matchesAddress, matchesText } from "../history/queries/names.ts";
import { type Origin, originOf } from "../history/queries/resource.ts";
import { checkUnmoved } from "../history/queries/slices.ts";
import type { RevisionRow } from "../history/revisions.ts";
import type { StackView } from "../history/stack-view.ts";
import type { StateRow } from "../history/timeline.ts";
import { Pacer } from "../pacer.ts";
import type { Listing } from "./listing.ts";
import { type Moment, newestFirst } from "./newest-first.ts";
import { encrypted, type NotSearched } from "./not-searched.ts";
import { isNamedBy } from "./search/condition.ts";
import { searchFollower } from "./search/follower.ts";
import { SearchIndex } from "./search/search-index.ts";
import { shortlist } from "./search/shortlist.ts";

export interface ChangeFilter extends Period {
  /** A token's name, or who the client said was behind the run. */
  actor?: string | undefined;
  action?: Action[] | undefined;
  type?: string | undefined;
  address?: string | undefined;
  path?: PathPattern | undefined;
}

export type FleetChange = ChangeView & Origin & { stack: string };
export type ChangePlace = [state: Moment, identity: number];

/** How many changes are read between two chances to pause. */
const BATCH = 32;

/** The changes to the resources of many stacks, newest first. */
export async function* findChanges(
  history: History,
  stacks: string[],
  filter: ChangeFilter,
  after?: ChangePlace,
): Listing<FleetChange> {
  const pacer = new Pacer();
  for (const moment of newestFirst(history, "states", stacks, { ...filter, from: after?.[0] })) {
    const [, stack, position] = moment;
    const seen = after?.[0][1] === stack && after[0][2] === position ? after[1] : 0;
    const { origin, rows, state } = await history.read(stack, (view) => candidatesAt(view, position, filter, seen));
    for (let start = 0; start < rows.length; start += BATCH) {
      const changes = await history.read(stack, (view) => {
        checkUnmoved(view, state);
        return rows.slice(start, start + BATCH).map((row) => changeOf(view, row, filter.path));
      });
      for (const [at, change] of changes.entries()) {
        if (change) yield { item: { stack, ...origin, ...change }, place: [moment, rows[start + at]!.identity] };
      }
      await pacer.pause();
    }
    await pacer.pause();
  }
}

/** The stacks that wrote encrypted states in a period. What those changed is unknown. */
export async function opaqueDuring(core: Core, stacks: string[], period: Period): Promise<NotSearched[]> {
  const count = ({ db, stream, timeline }: StackView): number =>
    new SearchIndex(db, stream).opaquePositions().filter((at) => isInPeriod(timeline.state(at)!.time, period)).length;
  const gaps: NotSearched[] = [];
  for (const stack of (await shortlist(core, stacks, [])).opaque) {
    const states = await core.history.read(stack, count, [searchFollower]);
    if (states > 0) gaps.push(encrypted(stack, states));
  }
  return gaps;
}

function candidatesAt(
  view: StackView,
  position: number,
  filter: ChangeFilter,
  seen: number,
): { origin: Origin; rows: RevisionRow[]; state: StateRow | undefined } {
  const { revisions } = view;
  const origin = originOf(view, position);
  const mayPass = (row: RevisionRow): boolean => {
    if (row.identity <= seen || row.paths === null || filter.action?.includes(row.action) === false) return false;
    if (
      filter.path &&
      row.paths &&
      !row.paths.split("\n").some((path) => isNamedBy(parsePath(path), filter.path!.slice(0, 1)))
    )
      return false;
    if ((filter.type ?? filter.address) === undefined) return true;
    const { type, address } = revisions.name(row);
    const addresses = row.action === "move" ? [address, revisions.name(previous(view, row)!).address] : [address];
    return matchesText(type, filter.type) && addresses.some((each) => matchesAddress(each, filter.address));
  };
  const byActor = [undefined, origin.actor, origin.who].includes(filter.actor);
  const rows = byActor ? revisions.between(position - 1, position).filter(mayPass) : [];
  return { origin, rows, state: view.timeline.state(position) };
}

/** The path is tested on the redacted change, so that it cannot be used to guess a name inside a secret. */
function changeOf(view: StackView, row: RevisionRow, path: PathPattern | undefined): ChangeView | undefined {
  const earlier = previous(view, row);
  const [before, after] = [earlier && view.revisions.resource(earlier), view.revisions.resource(row)];
  const change = viewChange({ action: row.action, before, after }, view.redactor);
  if (!path) return change;
  const attributes = change.attributes.filter((attribute) => isNamedBy(parsePath(attribute.path), path));
  return attributes.length > 0 ? { ...change, attributes } : undefined;
}

function previous({ revisions }: StackView, row: RevisionRow): RevisionRow | undefined {
  return row.action === "create" ? undefined : revisions.before(row.identity, row.position, 1)[0];
}
