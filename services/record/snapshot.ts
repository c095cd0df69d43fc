import { append } from "../../model/groups.ts";
import { parseJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import type { RawResource, ResourceName } from "../../model/resource.ts";
import { type Attributes, equal } from "../../model/value.ts";
import type { Match } from "../log/matches.ts";
import { mapInSlices, type Sliced } from "../pacer.ts";
import { Census } from "./census.ts";
import { cut } from "./cut.ts";
import { allEntries, type Entry, unsharedEntries } from "./entries.ts";
import type { Cut, Hint, Parsed, Piece, Shape } from "./piece.ts";
import { PULUMI_FORMATS } from "./pulumi/formats.ts";
import type { StateFormat, StateHeader } from "./state-format.ts";
import { explainNonState, TERRAFORM_FORMATS } from "./terraform/formats.ts";

export type { Entry };

const FORMATS: StateFormat[] = [...TERRAFORM_FORMATS, ...PULUMI_FORMATS];
const SHAPE: Shape = Object.assign({}, ...FORMATS.map((format) => format.shape));
const MAX_REMEMBERED = 100;

export interface Changed {
  before: RawResource[];
  after: RawResource[];
}

/** The entries of two snapshots whose bytes differ, by `keyOf`. */
interface Difference {
  gone: Map<string, Entry>;
  come: Map<string, Entry>;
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
  /** How many current managed resources it has. */
  readonly count: number;
  readonly #cut: Cut;
  readonly #identifiers: ReadonlySet<unknown>;
  /** Stands for this snapshot in a later one, which must not keep it alive. */
  readonly #identity = Symbol();
  /** The writer and then the followers ask for the changes since the state that it was cut against. */
  #difference: (Difference & { since: symbol; changed?: Changed }) | undefined;
  #census: Census | undefined;
  #hasRepeats = false;
  #entries: Map<string, Entry> | undefined;
  #sortedKeys: string[] | undefined;
  #byIdentifier: Map<unknown, Entry[]> | undefined;

  private constructor(
    document: Cut,
    previous: Snapshot | undefined,
    private readonly parsed: Parsed | undefined,
  ) {
    this.#cut = document;
    [this.format, this.header] = identify(document.root);
    const census = (previous && this.#inherit(previous)) ?? this.#takeCensus();
    this.#census = census;
    this.count = census.count;
    this.#identifiers = census.identifiers;
  }

  /** Validates a state. With the one before it, this costs little more than what changed. */
  static parse(bytes: Buffer, previous?: Snapshot, parsed?: Parsed): { snapshot: Snapshot; matches: Match[] } {
    const { matches, ...document } = cut(bytes, SHAPE, previous ? previous.#cut : undefined, parsed);
    return { snapshot: new Snapshot(document, previous, parsed), matches };
  }

  get bytes(): Buffer {
    return this.#cut.bytes;
  }

  get sortedKeys(): string[] {
    this.#sortedKeys ??= [...this.entries.keys()].sort();
    return this.#sortedKeys;
  }

  /** By `keyOf`. Listing them all is put off until someone asks. */
  get entries(): Map<string, Entry> {
    this.#entries ??= allEntries(this.#root, this.format).entries;
    return this.#entries;
  }

  /** Like `entries.get`, but needs no listing for a resource that has just changed. */
  entry(key: string): Entry | undefined {
    return this.#difference?.come.get(key) ?? this.entries.get(key);
  }

  resource({ name, offset, length }: Entry): RawResource {
    return this.format.read(this.item({ offset, length }), name);
  }

  resources(): RawResource[] {
    return Array.from(this.entries.values(), (entry) => this.resource(entry));
  }

  /** A resource's JSON as the tool wrote it. */
  item({ offset, length }: Pick<Entry, "offset" | "length">): Attributes {
    const item = this.parsed?.get(offset);
    if (item) this.parsed!.delete(offset);
    return item ?? (parseJson(this.bytes.toString("utf8", offset, offset + length)) as Attributes);
  }

  /** The resources on each side whose bytes differ from the other side's. The result is shared: do not change it. */
  *changedSince(previous: Snapshot | undefined): Sliced<Changed> {
    if (!previous) return { before: [], after: yield* this.#read(this.entries) };
    const known = this.#difference?.since === previous.#identity ? this.#difference : undefined;
    if (known?.changed) return known.changed;
    const { gone, come } = known ?? this.#differenceFrom(previous);
    const changed = { before: yield* previous.#read(gone), after: yield* this.#read(come) };
    if (known && gone.size + come.size <= MAX_REMEMBERED) known.changed = changed;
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
    if (!this.#identifiers.has(text)) return [];
    if (!this.#byIdentifier) {
      this.#byIdentifier = new Map();
      for (const entry of this.entries.values()) {
        for (const id of entry.name.identifiers) append(this.#byIdentifier, id, entry);
      }
    }
    return (this.#byIdentifier.get(text) ?? []).map((entry) => this.resource(entry));
  }

  #read(entries: Map<string, Entry>): Sliced<RawResource[]> {
    return mapInSlices(entries.values(), (entry) => this.resource(entry));
  }

  get #root(): Hint {
    return { piece: this.#cut.root, at: this.#cut.rootOffset };
  }

  #takeCensus(): Census {
    const { entries, repeats } = allEntries(this.#root, this.format);
    [this.#entries, this.#hasRepeats] = [entries, repeats];
    const census = new Census();
    census.update([], entries.values());
    return census;
  }

  /** Takes over the census of the state before, if it can be brought up to date by the pieces that differ. */
  #inherit(previous: Snapshot): Census | undefined {
    const census = previous.#census;
    if (!census || census.isStale || !this.#isComparable(previous)) return undefined;
    previous.#census = undefined;
    const [gone, come] = unsharedEntries(previous.#root, this.#root, this.format);
    if (!census.update(gone, come)) return undefined;
    this.#difference = { since: previous.#identity, ...this.#withoutTwins(previous, gone, come) };
    return census;
  }

  #differenceFrom(other: Snapshot): Difference {
    const [gone, come] = this.#isComparable(other)
      ? unsharedEntries(other.#root, this.#root, this.format)
      : [other.entries.values(), this.entries.values()];
    return this.#withoutTwins(other, gone, come);
  }

  /** The number of a repeated name depends on what else is there, so a shared piece may then be another resource. */
  #isComparable(other: Snapshot): boolean {
    return other.format === this.format && !other.#hasRepeats && !this.#hasRepeats;
  }

  #withoutTwins(other: Snapshot, theirs: Iterable<Entry>, ours: Iterable<Entry>): Difference {
    const [gone, come] = [new Map<string, Entry>(), new Map<string, Entry>()];
    for (const entry of theirs) gone.set(entry.name.key, entry);
    for (const entry of ours) {
      const { name, offset, length } = entry;
      const twin = gone.get(name.key);
      const same =
        twin?.length === length &&
        (twin.name === name ||
          this.bytes.compare(other.bytes, twin.offset, twin.offset + length, offset, offset + length) === 0);
      if (same) gone.delete(name.key);
      else come.set(name.key, entry);
    }
    return { gone, come };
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
    const isForeign = (member: string): boolean =>
      member in root.outline && !(member in format.shape) && root.children.some((child) => child.member === member);
    const foreign = Object.keys(SHAPE).find(isForeign);
    if (foreign) throw new Problem("invalid", `a state of its version cannot have "${foreign}"`);
    return [format, header];
  }
  throw new NotAState(root.outline);
}
