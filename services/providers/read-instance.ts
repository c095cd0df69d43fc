import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { diffValues } from "../../model/diff.ts";
import { Problem } from "../../model/problem.ts";
import { type Attributes, equal, isEmpty, mapMembers, member, type Value } from "../../model/value.ts";
import type { Entry, Snapshot } from "../record/snapshot.ts";
import type { Instance, Provider } from "./provider.ts";

const MEMORY_BYTES = 16 * 1024 * 1024;

export interface InstanceReading {
  stored: Attributes;
  /** Undefined if it is gone. */
  read: Attributes | undefined;
}

/** Reads stored instances, and remembers what spares the next check a call. */
export class InstanceReader {
  readonly #memory = new LRUCache<string, { stored: Instance; lastRead?: Attributes }>({ maxSize: MEMORY_BYTES });

  /** `key` is the provider's launcher's. */
  async read(provider: Provider, key: string, snapshot: Snapshot, entry: Entry): Promise<InstanceReading> {
    const { name, offset, length } = entry;
    const id = createHash("sha256")
      .update(`${key} ${name.type} `)
      .update(snapshot.bytes.subarray(offset, offset + length))
      .digest("base64");
    const known = this.#memory.get(id) ?? { stored: await provider.upgrade(name.type, instanceOf(snapshot, entry)) };
    this.#memory.set(id, known, { size: length });
    const stored = known.stored.attributes;
    const look = async (): Promise<Attributes | undefined> =>
      (await provider.read(name.type, known.stored))?.attributes;

    const first = await look();
    // The last check's read counts as the other of the two, so a lasting difference costs one call.
    const isConfirmed = first && (equal(first, known.lastRead) || differsOnlyInEmptiness(stored, first));
    const read = isConfirmed ? first : confirmed(stored, first, await look());
    known.lastRead = read;
    return { stored, read };
  }
}

/** What two reads agree has changed. A value that moves all the time differs from the stored one in both. */
function confirmed(
  stored: Attributes,
  first: Attributes | undefined,
  second: Attributes | undefined,
): Attributes | undefined {
  if (first && second)
    return mapMembers(second, (value, name) => (equal(first[name], stored[name]) ? stored[name]! : value));
  if (!first && (!second || differsOnlyInEmptiness(stored, second))) return second;
  throw new Problem("unavailable", "one read found it and another did not");
}

function differsOnlyInEmptiness(stored: Attributes, read: Attributes): boolean {
  return diffValues(stored, read).every(({ before, after }) => isEmpty(before) && isEmpty(after));
}

/** A version 3 state keeps flat attributes, which providers can still upgrade. */
function instanceOf(snapshot: Snapshot, entry: Entry): Attributes {
  const item = snapshot.item(entry);
  const primary: Value | undefined = member(item, "primary");
  if (primary === undefined) return item;
  return {
    schema_version: member(member(primary, "meta"), "schema_version") ?? 0,
    attributes_flat: { id: member(primary, "id") ?? "", ...(member(primary, "attributes") as Attributes) },
  };
}
