import type { Child, Hint, Piece } from "./piece.ts";

const NAMING_MEMBERS = ["module", "mode", "type", "name", "path", "index_key", "deposed"];
/** Most items move only a place or two, and are then found without indexing all. */
const NEARBY = [0, 1, -2, 2, -3];

/** The children of a container, beside those of its earlier version, which predict them. */
export class Siblings {
  readonly found: Child[] = [];
  next = 0;
  #indexByName: Map<string, number> | undefined;
  #indexByHead: Map<string | undefined, number> | undefined;

  constructor(private readonly hint: Hint | undefined) {}

  expected(member: string): Hint | undefined {
    const child = this.hint?.piece.children[this.next];
    return child?.member === member ? { piece: child.piece, at: this.hint!.at + child.offset } : undefined;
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
