import { eachLeaf } from "../../../model/path.ts";
import type { RawResource } from "../../../model/resource.ts";
import { marksOf, replaceHidden } from "../../../model/secrets/hidden.ts";
import { type Attributes, equal, member, Secret, UNKNOWN, type Value } from "../../../model/value.ts";
import type { Follower } from "../../history/projection.ts";
import { Revisions } from "../../history/revisions.ts";
import { lifetimes, opaqueStates, searchPaths } from "../tables.ts";
import { EXISTS, SearchIndex, type Term } from "./search-index.ts";

/** Whether a `value` is hidden depends on the `name` or `key` beside it. */
const LABELLED = ["name", "key", "value"];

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
      const names = earlier?.slot === row.slot && before && after ? changedNames(before, after) : undefined;
      const [old, next] = [termsOf(index, before, names), termsOf(index, after, names)];
      for (const [key, term] of old) if (!(names && next.delete(key))) index.close(term, earlier!.slot, position);
      for (const term of next.values()) opened.push([term, row.slot]);
    }
    // Last, since one resource can move into the slot that another leaves.
    for (const [term, slot] of opened) index.open(term, slot, position);
  },
};

function changedNames(before: RawResource, after: RawResource): string[] {
  const names = [...new Set([...Object.keys(before.attributes), ...Object.keys(after.attributes)])];
  if (!equal(before.sensitive as Value, after.sensitive as Value)) return names;
  const changed = names.filter((name) => !equal(member(before.attributes, name), member(after.attributes, name)));
  return changed.some((name) => LABELLED.includes(name)) ? [...changed, ...LABELLED] : changed;
}

/** What the file itself hides is never indexed. What the stack learns to hide later is left out by each search. */
function termsOf(index: SearchIndex, resource: RawResource | undefined, names?: string[]): Map<string, Term> {
  if (!resource) return new Map();
  const terms = new Map([["", EXISTS]]);
  const attributes = names ? pick(resource.attributes, names) : resource.attributes;
  eachLeaf(replaceHidden(attributes, marksOf(resource), { hidden: () => UNKNOWN }), (value, path) => {
    if (value === UNKNOWN || value instanceof Secret) return;
    const term = index.term(path, value);
    terms.set(`${term.path} ${term.value}`, term);
  });
  return terms;
}

function pick(attributes: Attributes, names: string[]): Attributes {
  return Object.fromEntries(
    names.flatMap((name) => (Object.hasOwn(attributes, name) ? [[name, attributes[name]!]] : [])),
  );
}
