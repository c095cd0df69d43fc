// Cuts a JSON document at its resources. Pieces that equal the previous document's are recognised by comparing bytes,
// so only what changed is scanned and parsed. Every byte is still validated: as part of a piece that was, once.
import { MAX_NESTING, parseJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import type { Attributes } from "../../model/value.ts";
import type { Match } from "../log/matches.ts";
import type { Cut, Hint, Items, Outliner, Parsed, Piece, Shape } from "./piece.ts";
import { Siblings } from "./siblings.ts";

const [QUOTE, BACKSLASH, COMMA, COLON] = [0x22, 0x5c, 0x2c, 0x3a];
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST] = [0x7b, 0x7d, 0x5b, 0x5d];
/** Finding where a value ends also checks its nesting. */
const ALREADY_CHECKED = Number.POSITIVE_INFINITY;
const PLAIN_NAME = /^[\w.-]*$/;

/** The member that is being descended into, and where its object starts. */
interface Place {
  member: string;
  parentAt: number;
}

/** Also returns the runs of bytes that the document shares with `previous`. */
export function cut(bytes: Buffer, shape: Shape, previous?: Cut, parsed?: Parsed): Cut & { matches: Match[] } {
  const cutter = new Cutter(bytes, previous?.bytes ?? bytes, parsed);
  const hasByteOrderMark = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  const start = cutter.skipSpace(hasByteOrderMark ? 3 : 0);
  if (start === bytes.length) throw new Problem("invalid", "it is empty");
  if (bytes[start] !== OPEN_OBJECT) throw new Problem("invalid", "it is not a JSON object in UTF-8");
  const root = cutter.container(start, shape, previous && { piece: previous.root, at: previous.rootOffset });
  if (cutter.skipSpace(start + root.length) < bytes.length)
    throw new Problem("invalid", "there is text after its JSON");
  return { bytes, root, rootOffset: start, matches: cutter.matches };
}

class Cutter {
  readonly matches: Match[] = [];
  readonly #startInBase = (at: number): string => startOf(this.base, at);

  constructor(
    private readonly bytes: Buffer,
    private readonly base: Buffer,
    private readonly parsed: Parsed | undefined,
  ) {}

  /** Finds where an object's members lie. Parsing what is left of it afterwards checks the punctuation. */
  container(start: number, shape: Shape, hint: Hint | undefined): Piece {
    const { bytes } = this;
    const siblings = new Siblings(hint);
    const descended = new Set<string>();
    let [rest, restFrom, at] = ["", start, this.skipSpace(start + 1)];
    while (bytes[at] !== CLOSE_OBJECT) {
      const [member, valueAt] = this.#memberName(at);
      if (descended.has(member)) throw new Problem("invalid", `it has "${member}" twice`);
      const inner = Object.hasOwn(shape, member) ? shape[member] : undefined;
      if (inner && (bytes[valueAt] === OPEN_LIST || bytes[valueAt] === OPEN_OBJECT)) {
        descended.add(member);
        rest += bytes.toString("utf8", restFrom, valueAt) + (bytes[valueAt] === OPEN_LIST ? "[]" : "{}");
        at = restFrom = this.#descend(valueAt, inner, siblings, { member, parentAt: start });
      } else at = this.#skipValue(valueAt, MAX_NESTING - 1);
      at = this.skipSpace(at);
      if (bytes[at] === COMMA) at = this.skipSpace(at + 1);
    }
    const outline = parseJson(rest + bytes.toString("utf8", restFrom, at + 1), ALREADY_CHECKED) as Attributes;
    return { length: at + 1 - start, isItem: false, outline, children: siblings.found };
  }

  skipSpace(from: number): number {
    let at = from;
    for (let byte = this.bytes[at]; byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09; ) {
      byte = this.bytes[++at];
    }
    return at;
  }

  #descend(open: number, inner: Shape | Items, siblings: Siblings, where: Place): number {
    const { bytes } = this;
    const add = (at: number, key?: string): number => {
      if (bytes[at] !== OPEN_OBJECT)
        throw this.#unexpected(at, `"${where.member}" holds something that is not an object`);
      const piece = this.#child(at, inner, siblings, where.member, key);
      siblings.found.push({ piece, offset: at - where.parentAt, member: where.member, key });
      return at + piece.length;
    };
    const isMap = bytes[open] === OPEN_OBJECT;
    if (isMap && typeof inner !== "function") return add(open);

    const close = isMap ? CLOSE_OBJECT : CLOSE_LIST;
    let at = this.skipSpace(open + 1);
    if (bytes[at] === close) return at + 1;
    for (;;) {
      const [key, valueAt] = isMap ? this.#memberName(at) : [undefined, at];
      at = this.skipSpace((isMap ? undefined : this.#run(at, siblings, where)) ?? add(valueAt, key));
      if (bytes[at] === close) return at + 1;
      if (bytes[at] !== COMMA) throw this.#unexpected(at);
      at = this.skipSpace(at + 1);
    }
  }

  /** Recognises several children of a list by one comparison. Returns where they end. */
  #run(at: number, siblings: Siblings, { member, parentAt }: Place): number | undefined {
    const run = siblings.expectedRun(member);
    if (!run) return undefined;
    const { length } = run;
    if (!this.#hasBytes(at, run.at, length)) {
      siblings.missRun();
      return undefined;
    }
    this.#match(at, run.at, length);
    siblings.takeRun(at - parentAt);
    return at + length;
  }

  #child(at: number, inner: Shape | Items, siblings: Siblings, member: string, key: string | undefined): Piece {
    const expected = siblings.expected(member);
    if (expected && this.#holds(at, expected)) {
      siblings.next++;
      return this.#reuse(at, expected);
    }
    if (typeof inner === "function" && inner.reordered) return this.#reorderedItem(at, inner, siblings);
    const moved = siblings.isShuffled && siblings.resumeAtStart(member, startOf(this.bytes, at), this.#startInBase);
    if (moved && this.#holds(at, moved)) return this.#reuse(at, moved);
    const [matchCount, lastLength] = [this.matches.length, this.matches.at(-1)?.length];
    const piece = typeof inner === "function" ? this.#item(at, inner) : this.container(at, inner, expected);
    const former = siblings.resumeAfter({ piece, member, key });
    if (former === undefined || former.piece === expected?.piece) return piece;
    const onlyMoved = this.#holds(at, former);
    if (!onlyMoved && piece.children.length < 2) return piece;
    // It was compared with another piece, so what matched inside it is dropped.
    this.matches.length = matchCount;
    if (lastLength !== undefined) this.matches.at(-1)!.length = lastLength;
    return onlyMoved ? this.#reuse(at, former) : this.container(at, inner as Shape, former);
  }

  /** Finds the item's earlier version by its first member, so that one that only moved or has new noise is not parsed. */
  #reorderedItem(at: number, items: Items, siblings: Siblings): Piece {
    const head = this.bytes.toString("latin1", at, Math.max(at, this.bytes.indexOf(COMMA, at)));
    const former = siblings.resumeAt(head);
    if (former && this.#holdsButForNoise(at, former)) {
      const { noise, length } = former.piece;
      if (!noise) return this.#reuse(at, former);
      const [start, end] = [noise[0]![0], noise.at(-1)![1]];
      this.#match(at, former.at, start);
      this.#match(at + end, former.at + end, length - end);
      return former.piece;
    }
    const piece = this.#item(at, items);
    piece.head = head;
    piece.noise = items.noise && findNoise(this.bytes.toString("latin1", at, at + piece.length), items.noise);
    if (former) this.#matchEnds(at, piece.length, former);
    return piece;
  }

  #holdsButForNoise(at: number, { piece: { noise = [], length }, at: baseAt }: Hint): boolean {
    if (at + length > this.bytes.length) return false;
    const same = (from: number, to: number): boolean =>
      this.bytes.compare(this.base, baseAt + from, baseAt + to, at + from, at + to) === 0;
    let from = 0;
    for (const [start, end] of noise) {
      if (!same(from, start)) return false;
      for (let i = at + start; i < at + end; i++) if (!isPlain(this.bytes[i]!)) return false;
      from = end;
    }
    return same(from, length);
  }

  /** Matching an item's two ends leaves its middle to be compressed against its own earlier version. */
  #matchEnds(at: number, length: number, { piece, at: baseAt }: Hint): void {
    const { bytes, base } = this;
    const most = Math.min(length, piece.length);
    const [end, baseEnd] = [at + length, baseAt + piece.length];
    let prefix = 0;
    while (prefix < most && bytes[at + prefix] === base[baseAt + prefix]) prefix++;
    let suffix = 0;
    while (prefix + suffix < most && bytes[end - suffix - 1] === base[baseEnd - suffix - 1]) suffix++;
    this.#match(at, baseAt, prefix);
    if (suffix > 0) this.#match(end - suffix, baseEnd - suffix, suffix);
  }

  #item(at: number, outliner: Outliner): Piece {
    const end = this.#skipValue(at);
    const item = parseJson(this.bytes.toString("utf8", at, end), ALREADY_CHECKED) as Attributes;
    this.parsed?.set(at, item);
    return {
      length: end - at,
      isItem: true,
      outline: outliner(item),
      children: [],
      noise: undefined,
      head: undefined,
      listing: undefined,
    };
  }

  #holds(at: number, { piece, at: baseAt }: Hint): boolean {
    return this.#hasBytes(at, baseAt, piece.length);
  }

  /** Whether the objects that the base has at one place lie at another here. */
  #hasBytes(at: number, baseAt: number, length: number): boolean {
    return (
      this.bytes[at + length - 1] === CLOSE_OBJECT &&
      this.bytes.compare(this.base, baseAt, baseAt + length, at, at + length) === 0
    );
  }

  #reuse(at: number, { piece, at: baseAt }: Hint): Piece {
    this.#match(at, baseAt, piece.length);
    return piece;
  }

  /** A match grows backwards over the punctuation before it, and joins the last match if it continues that. */
  #match(at: number, baseAt: number, length: number): void {
    const last = this.matches.at(-1);
    const gap = last ? at - last.offset - last.length : 0;
    let back = 0;
    while (back < gap && this.bytes[at - back - 1] === this.base[baseAt - back - 1]) back++;
    if (last && back === gap && baseAt - last.baseOffset === at - last.offset) last.length = at + length - last.offset;
    else this.matches.push({ offset: at - back, baseOffset: baseAt - back, length: length + back });
  }

  #memberName(at: number): [name: string, valueAt: number] {
    if (this.bytes[at] !== QUOTE) throw this.#unexpected(at);
    const end = this.#skipString(at);
    const colon = this.skipSpace(end);
    if (this.bytes[colon] !== COLON) throw this.#unexpected(colon);
    const text = this.bytes.toString("utf8", at + 1, end - 1);
    return [PLAIN_NAME.test(text) ? text : (parseJson(`"${text}"`) as string), this.skipSpace(colon + 1)];
  }

  #skipValue(start: number, maxDepth = MAX_NESTING): number {
    const { bytes } = this;
    for (let at = start, depth = 0; at < bytes.length; ) {
      const byte = bytes[at]!;
      if (byte === QUOTE) at = this.#skipString(at);
      else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
        if (++depth > maxDepth) throw new Problem("invalid", `values are nested more than ${MAX_NESTING} levels deep`);
        at++;
      } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) {
        if (depth === 0) return at;
        if (--depth === 0) return at + 1;
        at++;
      } else if (byte === COMMA && depth === 0) return at;
      else at++;
    }
    throw this.#unexpected(bytes.length);
  }

  #skipString(start: number): number {
    const { bytes } = this;
    for (let at = start + 1; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) return at + 1;
      if (byte === BACKSLASH) at++;
    }
    throw this.#unexpected(bytes.length);
  }

  #unexpected(at: number, cause = `it is not valid JSON, at byte ${at}`): Problem {
    return new Problem("invalid", at >= this.bytes.length ? "the JSON is cut off" : cause);
  }
}

/** Long enough to hold a resource's name or its id, in any order of members. */
function startOf(bytes: Buffer, at: number): string {
  return bytes.toString("latin1", at, at + 256);
}

function findNoise(text: string, pattern: RegExp): Piece["noise"] {
  const runs = Array.from(text.matchAll(pattern), ({ 0: match, 1: noise = "", index }): [number, number] => {
    const end = index + match.length - 1;
    return [end - noise.length, end];
  });
  return runs.length > 0 ? runs : undefined;
}

/** Whether a byte can stand for itself inside a JSON string. */
function isPlain(byte: number): boolean {
  return byte >= 0x20 && byte !== QUOTE && byte !== BACKSLASH;
}
