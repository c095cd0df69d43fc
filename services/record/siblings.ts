import { equal } from "../../model/value.ts";
import type { Child, Hint } from "./piece.ts";

const NAMING_MEMBERS = ["module", "mode", "type", "name", "path", "index_key", "deposed"];
/** Most items move only a place or two, and are then found without indexing all. */
const NEARBY = [0, 1, -2, 2, -3];
const RUN = 8;
const JUMPS_IN_ORDER = 8;

/** The children of a container, beside those of its earlier version, which predict them. */
export class Siblings {
  readonly found: Child[] = [];
  next = 0;
  /** After a run has differed, its children are taken one by one. */
  #runsFrom = 0;
  #jumps = 0;
  #indexByStart: Map<string, number> | undefined;
  #indexByName: Map<string, number> | undefined;
  #indexByHead: Map<string | undefined, number> | undefined;

  constructor(private readonly hint: Hint | undefined) {}

  /** Whether so many were found out of place that predicting them no longer pays. */
  get isShuffled(): boolean {
    return this.#jumps > JUMPS_IN_ORDER;
  }

  expected(member: string): Hint | undefined {
    const child = this.hint?.piece.children[this.next];
    return child?.member === member ? { piece: child.piece, at: this.hint!.at + child.offset } : undefined;
  }

  /** Where the next few children of a list lay in the earlier version. */
  expectedRun(member: string): { at: number; length: number } | undefined {
    if (!this.hint || this.found.length < this.#runsFrom) return undefined;
    const { piece, at } = this.hint;
    if (this.next + RUN > piece.children.length) return undefined;
    const [first, last] = [piece.children[this.next]!, piece.children[this.next + RUN - 1]!];
    if (first.member !== member || last.member !== member || first.key !== undefined) return undefined;
    return { at: at + first.offset, length: last.offset + last.piece.length - first.offset };
  }

  /** The expected run is at `offset` in the container. */
  takeRun(offset: number): void {
    const { children } = this.hint!.piece;
    const shift = offset - children[this.next]!.offset;
    for (const end = this.next + RUN; this.next < end; this.next++) {
      const child = children[this.next]!;
      this.found.push(
        shift === 0
          ? child
          : { piece: child.piece, offset: child.offset + shift, member: child.member, key: undefined },
      );
    }
  }

  missRun(): void {
    this.#runsFrom = this.found.length + RUN;
  }

  /** Finds the earlier version of the item that starts with `head`, and goes on predicting from there. */
  resumeAt(head: string): Hint | undefined {
    const children = this.hint?.piece.children;
    if (!children) return undefined;
    let index = NEARBY.map((distance) => this.next + distance).find((near) => children[near]?.piece.head === head);
    if (index === undefined) {
      this.#indexByHead ??= new Map(children.map(({ piece }, at) => [piece.head, at]));
      index = this.#indexByHead.get(head);
      if (index === undefined) return undefined;
    }
    this.next = index + 1;
    return { piece: children[index]!.piece, at: this.hint!.at + children[index]!.offset };
  }

  /** The same by a child's first bytes, which is far cheaper than parsing it for its name, but can miss. */
  resumeAtStart(member: string, start: string, startAt: (baseAt: number) => string): Hint | undefined {
    const { piece, at } = this.hint!;
    const entryOf = (child: Child, index: number): [string, number] => {
      child.piece.start ??= startAt(at + child.offset);
      return [child.piece.start, index];
    };
    this.#indexByStart ??= new Map(piece.children.map(entryOf));
    const index = this.#indexByStart.get(start);
    if (index === undefined || piece.children[index]!.member !== member) return undefined;
    this.next = index + 1;
    return { piece: piece.children[index]!.piece, at: at + piece.children[index]!.offset };
  }

  /** Finds a child's earlier version, and goes on predicting from there. */
  resumeAfter(child: Named): Hint | undefined {
    const children = this.hint?.piece.children;
    if (!children) return undefined;
    const predicted = children[this.next];
    if (!predicted || !isNamedAlike(predicted, child)) {
      this.#indexByName ??= new Map(children.map((earlier, index) => [nameOf(earlier), index]));
      const index = this.#indexByName.get(nameOf(child));
      if (index === undefined) return undefined;
      this.next = index;
      this.#jumps++;
    }
    const former = this.expected(child.member);
    this.next++;
    return former;
  }
}

type Named = Omit<Child, "offset">;

function isNamedAlike(a: Named, b: Named): boolean {
  if (a.member !== b.member || a.key !== b.key) return false;
  return (
    a.key !== undefined || NAMING_MEMBERS.every((naming) => equal(a.piece.outline[naming], b.piece.outline[naming]))
  );
}

function nameOf({ piece, member, key }: Named): string {
  if (key !== undefined) return `${member} ${key}`;
  piece.name ??= JSON.stringify([member, ...NAMING_MEMBERS.map((naming) => piece.outline[naming])]);
  return piece.name;
}
