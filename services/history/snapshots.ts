import { LRUCache } from "lru-cache";
import type { DocumentRef } from "../../model/events.ts";
import { keyOf, type RawResource, type ResourceName } from "../../model/resource.ts";
import type { Documents } from "../log/documents.ts";
import type { Stream } from "../log/store.ts";
import type { Parsed } from "../record/piece.ts";
import { Snapshot } from "../record/snapshot.ts";

const CACHE_BYTES = 96 * 1024 * 1024;
const RESOURCE_BYTES = 8 * 1024 * 1024;

/** Recently used states, by their digests. A digest names the same bytes whatever happens to the log. */
export class Snapshots {
  readonly #cache = new LRUCache<string, Snapshot>({
    maxSize: CACHE_BYTES,
    // Any two states fit, however large, so that a write and its fold cost only what changed.
    sizeCalculation: ({ bytes }) => Math.min(CACHE_BYTES / 2, bytes.length + 4096),
  });
  /** What one follower has parsed, for the next. Each is named by its state's digest and its own key. */
  readonly #resources = new LRUCache<string, RawResource>({ maxSize: RESOURCE_BYTES });
  /** A state is loaded in order to be read, so the last one keeps what cutting it had to parse. */
  #parsed: Parsed = new Map();
  readonly #latest = new Map<string, string>();

  constructor(private readonly documents: Documents) {}

  get(stream: Stream, ref: DocumentRef): Snapshot {
    const cached = this.#cache.get(ref.digest);
    if (cached) return cached;
    const similar = this.#cache.peek(this.#latest.get(stream.name) ?? "");
    const bytes = this.documents.read(stream, ref);
    // The last snapshot still holds its map, and would keep the items alive.
    this.#parsed.clear();
    this.#parsed = new Map();
    const { snapshot } = Snapshot.parse(bytes, similar, bytes.length <= RESOURCE_BYTES ? this.#parsed : undefined);
    this.keep(stream, ref.digest, snapshot);
    return snapshot;
  }

  /** A state's bytes, without the cost of cutting it. */
  bytes(stream: Stream, ref: DocumentRef): Buffer {
    return this.#cache.get(ref.digest)?.bytes ?? this.documents.read(stream, ref);
  }

  clear(): void {
    this.#cache.clear();
    this.#resources.clear();
  }

  /** The result is shared: do not change it. */
  keptResource({ digest }: DocumentRef, name: ResourceName): RawResource | undefined {
    return this.#resources.size === 0 ? undefined : this.#resources.get(digest + keyOf(name));
  }

  keepResource({ digest }: DocumentRef, resource: RawResource, size: number): void {
    this.#resources.set(digest + keyOf(resource), resource, { size });
  }

  keep(stream: Stream, digest: string, snapshot: Snapshot): void {
    this.#cache.set(digest, snapshot);
    this.#latest.set(stream.name, digest);
  }
}
