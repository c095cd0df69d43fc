import { stringifyJson } from "../../../model/json.ts";
import { eachLeaf } from "../../../model/path.ts";
import type { RawResource } from "../../../model/resource.ts";
import { changedMembers } from "../../../model/secrets/changed-members.ts";
import { marksOf, replaceHidden } from "../../../model/secrets/hidden.ts";
import { Secret, UNKNOWN } from "../../../model/value.ts";
import type { Follower } from "../../history/projection.ts";
import { Revisions } from "../../history/revisions.ts";
import { mapInSlices, type Sliced } from "../../pacer.ts";
import { lifetimes, opaqueStates, searchPaths } from "../tables.ts";
import { EXISTS, SearchIndex, type Term } from "./search-index.ts";

/** Cuts the 48-bit digests of values into 1,024 ranges. */
const RANGE = 2 ** 38;
const ROWS_PER_STEP = 100;

/** Opens and closes the lifetimes of the values that each state changes. */
export const searchFollower: Follower = {
  name: "search",
  version: 1,
  tables: [lifetimes, searchPaths, opaqueStates],

  *fold(history, stream, { position, resources }) {
    const index = new SearchIndex(history.db, stream);
    if (resources === null) return index.markOpaque(position);
    const revisions = new Revisions(history, stream);
    const rows = revisions.between(position - 1, position);
    const current = yield* mapInSlices(rows, (row) => revisions.resource(row));
    const opened = new Openings();
    for (const [at, row] of rows.entries()) {
      const [earlier] = row.action === "create" ? [] : revisions.before(row.identity, position, 1);
      const [before, after] = [earlier && revisions.resource(earlier), current[at]];
      const stays = earlier?.slot === row.slot && before && after;
      const [gone, come] = stays ? changedMembers(before, after) : [before, after];
      const [old, next] = [leavesOf(gone), leavesOf(come)];
      if (before && !stays) index.close(EXISTS, earlier!.slot, position);
      if (after && !stays) opened.add(EXISTS, row.slot);
      for (const [path, value] of old) {
        if (stays && next.get(path) === value) next.delete(path);
        else index.close(index.term(path, value), earlier!.slot, position);
      }
      for (const [path, value] of next) opened.add(index.term(path, value), row.slot);
      current[at] = undefined;
      yield;
    }
    // Last, since one resource can move into the slot that another leaves.
    yield* opened.write(index, position);
  },
};

/** Rows are written beside their neighbours in the index, or each transaction would rewrite pages all over it. */
class Openings {
  /** Three numbers to a row, since a first state has millions of rows. */
  readonly #byRange = new Map<number, number[]>();

  add({ value, path }: Term, slot: number): void {
    const range = Math.floor(value / RANGE);
    const rows = this.#byRange.get(range);
    if (rows) rows.push(value, path, slot);
    else this.#byRange.set(range, [value, path, slot]);
  }

  *write(index: SearchIndex, position: number): Sliced<void> {
    for (const rows of this.#byRange.values()) {
      for (let at = 0; at < rows.length; at += 3) {
        index.open({ value: rows[at]!, path: rows[at + 1]! }, rows[at + 2]!, position);
        if ((at / 3 + 1) % ROWS_PER_STEP === 0) yield;
      }
      yield;
    }
  }
}

/**
 * Each value by its path, both as JSON. What the file itself hides is never indexed. What the stack learns to hide
 * later is left out by each search.
 */
function leavesOf(resource: RawResource | undefined): Map<string, string> {
  const leaves = new Map<string, string>();
  if (!resource) return leaves;
  eachLeaf(replaceHidden(resource.attributes, marksOf(resource), { hidden: () => UNKNOWN }), (value, path) => {
    if (value !== UNKNOWN && !(value instanceof Secret)) leaves.set(JSON.stringify(path), stringifyJson(value));
  });
  return leaves;
}
