import { isWithin, type Path } from "../../../model/path.ts";
import { keyOf, type Mode, type ResourceName } from "../../../model/resource.ts";
import type { Redactor } from "../../../model/secrets/redactor.ts";
import { isEmpty, type Value } from "../../../model/value.ts";
import { matchesAddress } from "../../history/queries/names.ts";
import type { StackView } from "../../history/stack-view.ts";
import type { Sliced } from "../../pacer.ts";
import { type Condition, isNamedBy } from "./condition.ts";
import { EXISTS, type Lifetime, SearchIndex } from "./search-index.ts";
import { allExcept, intersect, type Span, unite } from "./spans.ts";

const HIDDEN_NAME = "(secret)";

export interface Criteria {
  type?: string | undefined;
  address?: string | undefined;
  mode?: Mode | undefined;
  conditions: Condition[];
}

export interface Match {
  name: ResourceName;
  spans: Span[];
}

/** The resources of a stack whose redacted view has ever met the criteria, by their keys. */
export function* matchResources(view: StackView, criteria: Criteria): Sliced<Map<string, Match>> {
  const index = new SearchIndex(view.db, view.stream);
  const { conditions, type } = criteria;
  const last = view.timeline.state()?.position ?? 0;
  const readable = allExcept(index.opaquePositions());
  const sources = conditions.map((condition): Iterable<Hit> => hitsOf(view, index, condition, type));
  let matches: Map<string, Match> | undefined;
  for (const hits of sources.length > 0 ? sources : [[{ lifetimes: index.lifetimes(EXISTS, type) }]]) {
    const found = yield* gather(view, hits, criteria, last);
    for (const [key, match] of found) {
      match.spans = intersect(unite(match.spans), matches ? (matches.get(key)?.spans ?? []) : readable);
      if (match.spans.length === 0) found.delete(key);
    }
    matches = found;
  }
  return matches!;
}

/** States past `last` came during the search, and are left out. */
function* gather(
  { revisions }: StackView,
  hits: Iterable<Hit>,
  { address, mode }: Criteria,
  last: number,
): Sliced<Map<string, Match>> {
  const found = new Map<string, Match>();
  for (const { lifetimes, isHiddenIn } of hits) {
    for (const [slot, start, end] of lifetimes) {
      yield;
      const name = revisions.name({ slot });
      if (
        start > last ||
        name.mode !== (mode ?? name.mode) ||
        !matchesAddress(name.address, address) ||
        isHiddenIn?.(name)
      )
        continue;
      const match = found.get(keyOf(name)) ?? { name, spans: [] };
      match.spans.push([start, end === null || end > last ? Infinity : end]);
      found.set(keyOf(name), match);
    }
  }
  return found;
}

interface Hit {
  lifetimes: Lifetime[];
  isHiddenIn?(name: ResourceName): boolean;
}

/** A secret may have been indexed before it was recognised, so each hit is judged as the redactor would judge it now. */
function* hitsOf(
  { redactor }: StackView,
  index: SearchIndex,
  condition: Condition,
  type: string | undefined,
): Generator<Hit> {
  for (const value of condition.values) {
    if (typeof value === "string" && redactor.reveals(value)) continue;
    for (const term of index.termsWith(value)) {
      const path = index.path(term);
      const shown = path.map((step, depth) =>
        depth > 0 && typeof step === "string" && redactor.reveals(step) ? HIDDEN_NAME : step,
      );
      if (!condition.patterns.some((pattern) => isNamedBy(shown, pattern))) continue;
      yield { lifetimes: index.lifetimes(term, type), isHiddenIn: (name) => isMarked(redactor, name, path, value) };
    }
  }
}

/** An empty value is shown even where it is marked, unless the mark is on something that holds it. */
function isMarked(redactor: Redactor, { address, type }: ResourceName, path: Path, value: Value): boolean {
  const marks = redactor.marks({ address, type, sensitive: [] });
  return marks.some((mark) => isWithin(path, mark) && !(isEmpty(value) && path.length === Math.max(1, mark.length)));
}
