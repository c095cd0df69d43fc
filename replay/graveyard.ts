import { append } from "../model/groups.ts";
import { linksOf } from "../model/ownership/table.ts";
import type { Indexing, Layer } from "./layer.ts";
import type { Version } from "./version.ts";

interface Grave {
  identity: number;
  version: Version;
  /** The deployment that deleted or changed it. */
  ended: number;
}

/** The graves of one type, oldest first. An index covers those from `from` on, so older ones are never read. */
interface Plot {
  graves: Grave[];
  indexes: Map<string, { from: number; to: number; byKey: Map<string, number[]> }>;
  /** For each forgotten identity, how many graves there were then. Its own among those no longer count. */
  exhumed: Map<number, number>;
  tidyAt: number;
}

type GraveIndexing = Required<Pick<Indexing, "kind" | "name" | "keysOf">>;

const TIDY_AT_LEAST = 512;

/** The past versions of standalone children. They are tombstones for a parent that has not been written since. */
export class Graveyard {
  readonly #plots = new Map<string, Plot>();

  constructor(private readonly layer: Layer) {}

  bury(identity: number, version: Version, ended: number): void {
    if (linksOf(version.kind).length === 0) return;
    const plot = this.#plots.get(version.kind) ?? this.#replace(version.kind, []);
    if (plot.graves.push({ identity, version, ended }) >= plot.tidyAt) this.#tidy(version.kind, plot);
  }

  /** A forgotten child is still in the cloud, so its earlier versions must not hide its parent's entry. */
  exhume(identity: number, { kind }: Version): void {
    const plot = this.#plots.get(kind);
    plot?.exhumed.set(identity, plot.graves.length);
  }

  /** The versions with any of some keys that ended in the deployment `since` or later, oldest first. */
  find({ kind, name, keysOf }: GraveIndexing, keys: string[], since: number): Version[] {
    const plot = this.#plots.get(kind);
    if (!plot) return [];
    const { graves, indexes } = plot;
    const index = indexes.get(name) ?? { from: graves.length, to: graves.length, byKey: new Map<string, number[]>() };
    indexes.set(name, index);
    const enter = (place: number): void => {
      for (const key of keysOf(graves[place]!.version)) append(index.byKey, key, place);
    };
    while (index.to < graves.length) enter(index.to++);
    while (index.from > 0 && graves[index.from - 1]!.ended >= since) enter(--index.from);
    const places = keys.flatMap((key) => index.byKey.get(key) ?? []).filter((place) => counts(plot, place, since));
    return places.sort((a, b) => a - b).map((place) => graves[place]!.version);
  }

  /** Drops the graves that are older than every possible parent. */
  #tidy(kind: string, plot: Plot): void {
    let oldest = plot.graves.at(-1)!.ended;
    for (const type of linksOf(kind).flatMap(([row]) => row.parents)) {
      for (const identity of [...this.layer.ofKind(type), ...this.layer.ofKind(`data.${type}`)]) {
        oldest = Math.min(oldest, this.layer.versions.get(identity)!.written());
      }
    }
    const kept = plot.graves.filter((_, place) => counts(plot, place, oldest));
    this.#replace(kind, kept);
  }

  #replace(kind: string, graves: Grave[]): Plot {
    const tidyAt = Math.max(TIDY_AT_LEAST, graves.length * 2);
    const plot: Plot = { graves, indexes: new Map(), exhumed: new Map(), tidyAt };
    this.#plots.set(kind, plot);
    return plot;
  }
}

function counts({ graves, exhumed }: Plot, place: number, since: number): boolean {
  const { identity, ended } = graves[place]!;
  return ended >= since && place >= (exhumed.get(identity) ?? 0);
}
