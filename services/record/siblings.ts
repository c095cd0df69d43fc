import type { Child, Hint, Piece } from "./piece.ts";

const NAMING_MEMBERS = ["module", "mode", "type", "name", "path", "index_key", "deposed"];
/** Most items move only a place or two, and are then found without indexing all. */
const NEARBY = [0, 1, -2, 2, -3];
const RUN = 8;

/** The children of a container, beside those of its earlier version, which predict them. */
export class Siblings {
  readonly found: Child[] = [];
  next = 0;
  /** After a run has differed, its children are taken one by one. */
  #runsFrom = 0;
  #indexByName: Map<string, number> | undefined;
  #indexByHead: Map<string | undefined, number> | undefined;

  constructor(private readonly hint: Hint | undefined) {}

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

  /** Finds a child's earlier version, and goes on predicting from there. */
  resumeAfter(child: Omit<Child, "offset">): Hint | undefined {
    const children = this.hint?.piece.children;
    if (!children) return undefined;
    const name = nameOf(child);
    const predicted = children[this.next];
    if (!predicted || nameOf(predicted) !== name) {
      this.#indexByName ??= new Map(children.map((earlier, index) => [nameOf(earlier), index]));
      const index = this.#indexByName.get(name);
      if (index === undefined) return undefined;
      this.next = index;
    }
    const former = this.expected(child.member);
    this.next++;
    return former;
  }
}

const names = new WeakMap<Piece, string>();

function nameOf({ piece, member, key }: Omit<Child, "offset">): string {
  if (key !== undefined) return `${member} ${key}`;
  let name = names.get(piece);
  if (name === undefined) {
    name = JSON.stringify([member, ...NAMING_MEMBERS.map((naming) => piece.outline[naming])]);
    names.set(piece, name);
  }
  return name;
}
