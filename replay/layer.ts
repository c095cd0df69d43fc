import { Problem } from "../model/problem.ts";
import type { Tracker } from "./cells.ts";
import { addTo, order, removeFrom, sameItems } from "./collections.ts";
import { type Handle, VIEWS } from "./protocol.ts";
import type { Version } from "./version.ts";

/** A way to find resources. */
export interface Indexing {
  name: string;
  /** Missing if it covers every resource. */
  kind?: string;
  /** What the keys are made from: the resource's name, one attribute, or anything else. */
  from: "name" | "anything" | { attribute: string };
  keysOf(version: Version): string[];
}

interface Index extends Indexing {
  members: Map<string, Set<number>>;
  keys: Map<number, string[]>;
}

const MAX_INDEXES = 2000;

/** Keys in the scope of a handle. An attribute of the same name would only be touched needlessly. */
const [NAME, ANYTHING] = ["", ["*"]];

/** A stack's resources at one moment. Each read names its topics, and each change touches them. */
export class Layer {
  readonly versions = new Map<number, Version>();
  readonly #kinds = new Map<string, Set<number>>();
  readonly #indexes = new Map<string, Index>();
  readonly #indexesOf = new Map<string | undefined, Set<Index>>();

  constructor(
    readonly view: number,
    private readonly tracker: Tracker,
  ) {}

  handle(identity: number): Handle {
    return identity * VIEWS + this.view;
  }

  /** For a read of a resource's name or existence, of any of its parts, or of one attribute. */
  read(identity: number, part: "name" | "anything" | { attribute: string }): Version | undefined {
    this.tracker.use(
      this.handle(identity),
      part === "name" ? NAME : part === "anything" ? ANYTHING[0]! : part.attribute,
    );
    return this.versions.get(identity);
  }

  /** Untracked. */
  ofKind(kind: string): Iterable<number> {
    return this.#kinds.get(kind) ?? [];
  }

  /** The resources that have a key, in the order of their addresses. An index is built when it is first used. */
  find(name: string, key: string, define: () => Omit<Indexing, "name">): number[] {
    const index = this.#indexes.get(name) ?? this.#build({ name, ...define() });
    this.tracker.use(index, key);
    const members = index.members.get(key);
    return members ? this.sorted(members) : [];
  }

  sorted(identities: Iterable<number>): number[] {
    return [...identities].sort((a, b) => {
      const [x, y] = [this.versions.get(a)!.name, this.versions.get(b)!.name];
      return order(x.address, y.address) || order(x.deposed ?? "", y.deposed ?? "");
    });
  }

  /** `changed` lists the attributes that differ, if that is known. Says whether the resource came, went or moved. */
  set(identity: number, version: Version | undefined, changed: readonly string[] | undefined): boolean {
    const old = this.versions.get(identity);
    if (version) this.versions.set(identity, version);
    else this.versions.delete(identity);
    const renamed = !old || !version || !sameName(old, version);
    if (renamed && old) removeFrom(this.#kinds, old.kind, identity);
    if (renamed && version) addTo(this.#kinds, version.kind, identity);

    const handle = this.handle(identity);
    this.tracker.touch(handle, ANYTHING);
    this.tracker.touch(handle, renamed ? undefined : changed);
    if (!renamed && changed) version.inherit(old);

    const change = { identity, version, changed, renamed };
    this.#reindex(undefined, change);
    if (old) this.#reindex(old.kind, change);
    if (version && version.kind !== old?.kind) this.#reindex(version.kind, change);
    return renamed;
  }

  #reindex(kind: string | undefined, { identity, version, changed, renamed }: Reindexed): void {
    const indexes = this.#indexesOf.get(kind);
    if (!indexes) return;
    for (const index of indexes) {
      const { from } = index;
      const affected = from === "anything" || (from !== "name" && changed?.includes(from.attribute) !== false);
      if (!renamed && !affected) continue;
      const before = index.keys.get(identity) ?? [];
      const after = version && (kind === undefined || version.kind === kind) ? index.keysOf(version) : [];
      // A move changes the order of the results.
      if (!renamed && sameItems(before, after)) continue;
      for (const key of before) removeFrom(index.members, key, identity);
      this.#enter(index, identity, after);
      this.tracker.touch(index, [...before, ...after]);
    }
  }

  #build(indexing: Indexing): Index {
    if (this.#indexes.size >= MAX_INDEXES) {
      throw new Problem("invalid", `the policies look resources up by more than ${MAX_INDEXES} types and paths`);
    }
    const index: Index = { ...indexing, members: new Map(), keys: new Map() };
    for (const identity of index.kind === undefined ? this.versions.keys() : this.ofKind(index.kind)) {
      this.#enter(index, identity, index.keysOf(this.versions.get(identity)!));
    }
    this.#indexes.set(index.name, index);
    addTo(this.#indexesOf, index.kind, index);
    return index;
  }

  #enter(index: Index, identity: number, keys: string[]): void {
    for (const key of keys) addTo(index.members, key, identity);
    if (keys.length > 0) index.keys.set(identity, keys);
    else index.keys.delete(identity);
  }
}

interface Reindexed {
  identity: number;
  version: Version | undefined;
  changed: readonly string[] | undefined;
  renamed: boolean;
}

function sameName({ name: a }: Version, { name: b }: Version): boolean {
  if (a === b) return true;
  const sameKind = a.type === b.type && a.mode === b.mode && a.provider === b.provider;
  return sameKind && a.address === b.address && a.deposed === b.deposed;
}
