import type { Attributes } from "../../model/value.ts";
import type { Listed } from "./state-format.ts";

/** Checks an item, and keeps only what names it. */
export type Outliner = (item: Attributes) => Attributes;

/** How to read a list of items. */
export interface Items extends Outliner {
  /** Each match ends with a string, captured without its quotes, that changes at every write and means nothing by it. */
  noise?: RegExp;
  /** Items come in another order at each write, and start with the member that names them. */
  reordered?: boolean;
}

/** The members to descend into. Each is an object or a list of objects, down to the list or map of items. */
export interface Shape {
  [member: string]: Shape | Items;
}

/** A JSON object in the document. Pieces are immutable, and shared by the documents that have the same bytes, noise aside. */
export interface Piece {
  length: number;
  isItem: boolean;
  /** An item's outline, or a container's members, where those that were descended into are left empty. */
  outline: Attributes;
  children: Child[];
  /** Where each run of noise starts and ends, from the start of the piece. */
  noise?: [number, number][] | undefined;
  /** The text of its first member, if that names it. */
  head?: string | undefined;
  /** What has been worked out about it. Keeping these in weak maps would slow the garbage collector down. */
  name?: string | undefined;
  start?: string | undefined;
  listing?: { container: Attributes; key: string | undefined; names: (Listed & { key: string })[] } | undefined;
}

export interface Child {
  piece: Piece;
  /** From the start of its parent. */
  offset: number;
  /** The parent's member that holds it, and its key if that member is a map of items. */
  member: string;
  key?: string | undefined;
}

export interface Cut {
  bytes: Buffer;
  root: Piece;
  rootOffset: number;
}

/** Items as they were parsed while a document was cut, by their offsets. Each is taken out when it is read. */
export type Parsed = Map<number, Attributes>;

/** A piece of the earlier document, and where it lies there. */
export interface Hint {
  piece: Piece;
  at: number;
}
