import { parseJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import { keyOf, type RawResource, type ResourceName } from "../../model/resource.ts";
import { type Attributes, equal } from "../../model/value.ts";
import type { Match } from "../log/document-codec.ts";
import { cut } from "./cut.ts";
import type { Child, Cut, Piece, Shape } from "./piece.ts";
import { PULUMI_FORMATS } from "./pulumi/formats.ts";
import { Repeats } from "./repeats.ts";
import type { Listed, StateFormat, StateHeader } from "./state-format.ts";
import { explainNonState, TERRAFORM_FORMATS } from "./terraform/formats.ts";

const FORMATS: StateFormat[] = [...TERRAFORM_FORMATS, ...PULUMI_FORMATS];
const SHAPE: Shape = Object.assign({}, ...FORMATS.map((format) => format.shape));
const NO_CONTAINER: Attributes = {};
const MAX_REMEMBERED = 100;

export interface Changed {
  before: RawResource[];
  after: RawResource[];
}

/** A resource in a snapshot, and where its bytes lie. */
export interface Entry {
  /** The same object in two snapshots only if the resource's bytes are the same, ciphertexts aside. */
  name: Listed & { key: string };
  offset: number;
  length: number;
}

/** Valid JSON that is something else: a plan, perhaps. */
export class NotAState extends Problem {
  constructor(readonly document: Attributes) {
    super("invalid", explainNonState(document));
  }
}

/** One state, cut at its resources. A resource is parsed only when it is asked for. */
export class Snapshot {
  readonly format: StateFormat;
  readonly header: StateHeader;
  /** By `keyOf`. */
  readonly entries = new Map<string, Entry>();
  readonly #cut: Cut;
  readonly #repeats = new Repeats();
  readonly #identity = Symbol();
  /** The writer and then the followers ask for the same changes. */
  #changed: (Changed & { since: symbol }) | undefined;
  #sortedKeys: string[] | undefined;
  #byIdentifier: Map<unknown, Entry[]> | undefined;

  private constructor(document: Cut) {
    this.#cut = document;
    [this.format, this.header] = identify(document.root);
    this.#list(document.root, document.rootOffset);
  }

  /** Validates a state. With the one before it, this costs little more than what changed. */
  static parse(bytes: Buffer, previous?: Snapshot): { snapshot: Snapshot; matches: Match[] } {
    const { matches, ...document } = cut(bytes, SHAPE, previous ? previous.#cut : undefined);
    return { snapshot: new Snapshot(document), matches };
  }

  get bytes(): Buffer {
    return this.#cut.bytes;
  }

  get sortedKeys(): string[] {
    this.#sortedKeys ??= [...this.entries.keys()].sort();
    return this.#sortedKeys;
  }

  /** How many current managed resources it has. */
  get count(): number {
    let count = 0;
    for (const { name } of this.entries.values()) if (name.mode === "managed" && name.deposed === undefined) count++;
    return count;
  }

  resource({ name, offset, length }: Entry): RawResource {
    return this.format.read(this.item({ offset, length }), name);
  }

  resources(): RawResource[] {
    return Array.from(this.entries.values(), (entry) => this.resource(entry));
  }

  /** A resource's JSON as the tool wrote it. */
  item({ offset, length }: Pick<Entry, "offset" | "length">): Attributes {
    return parseJson(this.bytes.toString("utf8", offset, offset + length)) as Attributes;
  }

  /** The resources on each side whose bytes differ from the other side's. The result is shared: do not change it. */
  changedSince(previous: Snapshot | undefined): Changed {
    if (!previous) return { before: [], after: this.resources() };
    if (this.#changed?.since === previous.#identity) return this.#changed;
    const changed = {
      since: previous.#identity,
      before: previous.#entriesNotIn(this).map((entry) => previous.resource(entry)),
      after: this.#entriesNotIn(previous).map((entry) => this.resource(entry)),
    };
    if (changed.before.length + changed.after.length <= MAX_REMEMBERED) this.#changed = changed;
    return changed;
  }

  /** Whether both hold the same JSON for each resource, however it is laid out. */
  hasItemsOf(other: Snapshot): boolean {
    if (this.entries.size !== other.entries.size) return false;
    return [...this.entries].every(([key, entry]) => {
      const twin = other.entries.get(key);
      return twin !== undefined && equal(this.item(entry), other.item(twin));
    });
  }

  /** The resources that have a text as their id or ARN. */
  identifiedBy(text: string): RawResource[] {
    if (!this.#byIdentifier) {
      this.#byIdentifier = new Map();
      for (const entry of this.entries.values()) {
        for (const id of entry.name.identifiers)
          this.#byIdentifier.get(id)?.push(entry) ?? this.#byIdentifier.set(id, [entry]);
      }
    }
    return (this.#byIdentifier.get(text) ?? []).map((entry) => this.resource(entry));
  }

  #entriesNotIn(other: Snapshot): Entry[] {
    const found: Entry[] = [];
    for (const entry of this.entries.values()) {
      const twin = other.entries.get(entry.name.key);
      if (twin?.name === entry.name) continue;
      const { offset, length } = entry;
      const same =
        twin?.length === length &&
        this.bytes.compare(other.bytes, twin.offset, twin.offset + length, offset, offset + length) === 0;
      if (!same) found.push(entry);
    }
    return found;
  }

  #list(container: Piece, containerAt: number): void {
    for (const child of container.children) {
      const offset = containerAt + child.offset;
      if (!child.piece.isItem) {
        this.#list(child.piece, offset);
        continue;
      }
      for (const name of namesIn(child, this.format.standalone ? NO_CONTAINER : container.outline, this.format)) {
        const unique = this.entries.has(name.key) ? this.#repeated(name) : name;
        this.entries.set(unique.key, { name: unique, offset, length: child.piece.length });
      }
    }
  }

  #repeated(name: Entry["name"]): Entry["name"] {
    if (!this.format.standalone) throw new Problem("invalid", `it lists ${name.key} twice`);
    const renamed = this.#repeats.next(name);
    return { ...renamed, key: keyOf(renamed) };
  }
}

/** Reads one resource from its bytes alone. */
export function readResource(format: string, bytes: Buffer, name: ResourceName): RawResource {
  return FORMATS.find((known) => known.name === format)!.read(parseJson(bytes.toString()) as Attributes, name);
}

function identify(root: Piece): [StateFormat, StateHeader] {
  for (const format of FORMATS) {
    const header = format.header(root);
    if (!header) continue;
    const foreign = root.children.find((child) => !Object.hasOwn(format.shape, child.member));
    if (foreign) throw new Problem("invalid", `a state of its version cannot have "${foreign.member}"`);
    return [format, header];
  }
  throw new NotAState(root.outline);
}

const listings = new WeakMap<Piece, { container: Attributes; key: string | undefined; names: Entry["name"][] }>();

function namesIn(child: Child, container: Attributes, format: StateFormat): Entry["name"][] {
  const known = listings.get(child.piece);
  if (known && known.key === child.key && equal(known.container, container)) {
    known.container = container;
    return known.names;
  }
  const names = format.list(child, container).map((name) => ({ ...name, key: keyOf(name) }));
  listings.set(child.piece, { container, key: child.key, names });
  return names;
}
