// Finds the resources in a cut document: all of them, or only those in the pieces that another does not share.
import { Problem } from "../../model/problem.ts";
import { keyOf } from "../../model/resource.ts";
import { type Attributes, equal } from "../../model/value.ts";
import type { Child, Hint, Piece } from "./piece.ts";
import { Repeats } from "./repeats.ts";
import type { Listed, StateFormat } from "./state-format.ts";

/** A resource in a snapshot, and where its bytes lie. */
export interface Entry {
  /** The same object in two snapshots only if the resource's bytes are the same, ciphertexts aside. */
  name: Listed & { key: string };
  offset: number;
  length: number;
}

/** By `keyOf`. `repeats` says whether a name came twice, and was numbered. */
export function allEntries(root: Hint, format: StateFormat): { entries: Map<string, Entry>; repeats: boolean } {
  const entries = new Map<string, Entry>();
  let repeats: Repeats | undefined;
  for (const entry of entriesIn(root, root.piece.children, format)) {
    if (entries.has(entry.name.key)) {
      if (!format.standalone) throw new Problem("invalid", `it lists ${entry.name.key} twice`);
      repeats ??= new Repeats();
      const name = repeats.next(entry.name);
      entry.name = { ...name, key: keyOf(name) };
    }
    entries.set(entry.name.key, entry);
  }
  return { entries, repeats: repeats !== undefined };
}

/** The entries of each side outside the pieces that both have. Some may be the same all the same. */
export function unsharedEntries(a: Hint, b: Hint, format: StateFormat): [Entry[], Entry[]] {
  const [gone, come] = unshared(a.piece.children, b.piece.children);
  const [x, y] = [gone[0], come[0]];
  const isOneContainer = gone.length === 1 && come.length === 1 && !x!.piece.isItem && !y!.piece.isItem;
  if (isOneContainer && (format.standalone || equal(x!.piece.outline, y!.piece.outline))) {
    return unsharedEntries(
      { piece: x!.piece, at: a.at + x!.offset },
      { piece: y!.piece, at: b.at + y!.offset },
      format,
    );
  }
  return [entriesIn(a, gone, format), entriesIn(b, come, format)];
}

function unshared(a: Child[], b: Child[]): [Child[], Child[]] {
  const isSame = (x: Child | undefined, y: Child | undefined): boolean => x?.piece === y?.piece && x?.key === y?.key;
  const displaced = new Map<Piece, Child>();
  const [gone, rest]: [Child[], Child[]] = [[], []];
  for (let i = 0; i < Math.max(a.length, b.length); i++) {
    const [x, y] = [a[i], b[i]];
    if (isSame(x, y)) continue;
    if (x && displaced.has(x.piece)) gone.push(x);
    else if (x) displaced.set(x.piece, x);
    if (y) rest.push(y);
  }
  const come = rest.filter((y) => !(isSame(displaced.get(y.piece), y) && displaced.delete(y.piece)));
  return [[...gone, ...displaced.values()], come];
}

const NO_CONTAINER: Attributes = {};

function entriesIn(
  { piece: { outline }, at }: Hint,
  children: Child[],
  format: StateFormat,
  found: Entry[] = [],
): Entry[] {
  for (const child of children) {
    const { piece } = child;
    const offset = at + child.offset;
    if (!piece.isItem) entriesIn({ piece, at: offset }, piece.children, format, found);
    else {
      const names = namesIn(child, format.standalone ? NO_CONTAINER : outline, format);
      for (const name of names) found.push({ name, offset, length: piece.length });
    }
  }
  return found;
}

function namesIn(child: Child, container: Attributes, format: StateFormat): Entry["name"][] {
  const known = child.piece.listing;
  if (known && known.key === child.key && equal(known.container, container)) {
    known.container = container;
    return known.names;
  }
  const names = format.list(child, container).map((name) => ({ ...name, key: keyOf(name) }));
  child.piece.listing = { container, key: child.key, names };
  return names;
}
