// The heart of incremental replay. A cell holds the answer to one query. It names the topics that it was computed
// from, and the checks that read it. A change touches topics; their cells are computed again; and only where the
// answer differs do the checks run again.
import { addTo, removeFrom, sameItems, sharedStart } from "./collections.ts";
import type { Wire } from "./protocol.ts";

/** A topic is a key within a scope: an attribute of a resource's handle, say, or a value in an index. */
export type Scope = number | object;

export interface Cell<Reader> {
  readonly id: number;
  readonly compute: () => Wire;
  /** The answer as JSON. */
  text: string;
  /** Scopes and keys, by turns. */
  topics: (Scope | string)[];
  readonly readers: Set<Reader>;
}

/** How the data tells the cells what they use, and what has changed. */
export interface Tracker {
  use(scope: Scope, key: string): void;
  /** Without `keys`, it touches the whole scope. */
  touch(scope: Scope, keys?: readonly string[]): void;
}

export class Cells<Reader> implements Tracker {
  readonly #byId = new Map<number, Cell<Reader>>();
  readonly #byTopic = new Map<Scope, Map<string, Set<Cell<Reader>>>>();
  readonly #stale = new Set<Cell<Reader>>();
  readonly #unread = new Set<Cell<Reader>>();
  #used: Cell<Reader>["topics"] = [];
  #lastId = 0;

  use(scope: Scope, key: string): void {
    this.#used.push(scope, key);
  }

  touch(scope: Scope, keys?: readonly string[]): void {
    const byKey = this.#byTopic.get(scope);
    if (!byKey) return;
    for (const key of keys ?? byKey.keys()) {
      const cells = byKey.get(key);
      if (cells) for (const cell of cells) this.#stale.add(cell);
    }
  }

  create(compute: () => Wire): Cell<Reader> {
    const cell: Cell<Reader> = { id: ++this.#lastId, compute, text: "", topics: [], readers: new Set() };
    this.#compute(cell);
    this.#byId.set(cell.id, cell);
    return cell;
  }

  /** Makes `reader` a reader of the cells `now`, in the place of those `before`. */
  subscribe(reader: Reader, before: readonly number[], now: readonly number[]): void {
    const kept = sharedStart(before, now);
    for (let i = kept; i < before.length; i++) {
      const cell = this.#byId.get(before[i]!);
      if (cell?.readers.delete(reader) && cell.readers.size === 0) this.#unread.add(cell);
    }
    for (let i = kept; i < now.length; i++) this.#byId.get(now[i]!)?.readers.add(reader);
  }

  /** Forgets the cells that have lost their last reader, so that memory follows the stack and not its history. */
  sweep(): number[] {
    const dropped: number[] = [];
    for (const cell of this.#unread) {
      if (cell.readers.size > 0) continue;
      this.#listen(cell, []);
      this.#byId.delete(cell.id);
      this.#stale.delete(cell);
      dropped.push(cell.id);
    }
    this.#unread.clear();
    return dropped;
  }

  /** Computes the touched cells again, and gives those whose answer differs. */
  refresh(): Cell<Reader>[] {
    const changed: Cell<Reader>[] = [];
    for (const cell of this.#stale) if (this.#compute(cell)) changed.push(cell);
    this.#stale.clear();
    return changed;
  }

  #compute(cell: Cell<Reader>): boolean {
    const before = cell.text;
    this.#used = [];
    cell.text = JSON.stringify(cell.compute());
    this.#listen(cell, this.#used);
    this.#used = [];
    return cell.text !== before;
  }

  #listen(cell: Cell<Reader>, topics: Cell<Reader>["topics"]): void {
    const old = cell.topics;
    if (sameItems(old, topics)) return;
    for (let i = sharedStart(old, topics) & ~1; i < old.length; i += 2) {
      removeFrom(this.#byTopic.get(old[i] as Scope)!, old[i + 1] as string, cell);
    }
    // All of them, since one that was removed may also stand at the start.
    for (let i = 0; i < topics.length; i += 2) {
      const scope = topics[i] as Scope;
      addTo(this.#byTopic.get(scope) ?? this.#byTopic.set(scope, new Map()).get(scope)!, topics[i + 1] as string, cell);
    }
    cell.topics = topics;
  }
}
