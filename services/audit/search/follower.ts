import { stringifyJson } from "../../../model/json.ts";
import { eachLeaf } from "../../../model/path.ts";
import type { RawResource } from "../../../model/resource.ts";
import { changedMembers } from "../../../model/secrets/changed-members.ts";
import { marksOf, replaceHidden } from "../../../model/secrets/hidden.ts";
import { Secret, UNKNOWN } from "../../../model/value.ts";
import type { Follower } from "../../history/projection.ts";
import { Revisions } from "../../history/revisions.ts";
import { lifetimes, opaqueStates, searchPaths } from "../tables.ts";
import { EXISTS, SearchIndex, type Term } from "./search-index.ts";

/** Opens and closes the lifetimes of the values that each state changes. */
export const searchFollower: Follower = {
  name: "search",
  version: 1,
  tables: [lifetimes, searchPaths, opaqueStates],

  fold(history, stream, { position, resources }) {
    const index = new SearchIndex(history.db, stream);
    if (resources === null) return index.markOpaque(position);
    const revisions = new Revisions(history, stream);
    const rows = revisions.between(position - 1, position);
    const current = rows.map((row) => revisions.resource(row));
    const opened: [Term, number][] = [];
    for (const [at, row] of rows.entries()) {
      const [earlier] = row.action === "create" ? [] : revisions.before(row.identity, position, 1);
      const [before, after] = [earlier && revisions.resource(earlier), current[at]];
      const stays = earlier?.slot === row.slot && before && after;
      const [gone, come] = stays ? changedMembers(before, after) : [before, after];
      const [old, next] = [leavesOf(gone), leavesOf(come)];
      if (before && !stays) index.close(EXISTS, earlier!.slot, position);
      if (after && !stays) opened.push([EXISTS, row.slot]);
      for (const [path, value] of old) {
        if (stays && next.get(path) === value) next.delete(path);
        else index.close(index.term(path, value), earlier!.slot, position);
      }
      for (const [path, value] of next) opened.push([index.term(path, value), row.slot]);
    }
    // Last, since one resource can move into the slot that another leaves.
    for (const [term, slot] of opened) index.open(term, slot, position);
  },
};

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
