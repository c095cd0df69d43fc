// What the twin of a bundle calls; see comparisons.ts. Each method gives back the operand that it is shown.
import { isSecretToken } from "./values.ts";

export class Watcher {
  /** What a secret was compared with. No secret is empty, null or undefined, so those are left out. */
  readonly compared = new Set<unknown>();
  /** `typeof` or `Array.isArray` was asked about a secret, and answered for its token. */
  askedKind = false;
  readonly #lefts = new Map<number, unknown>();

  left<T>(site: number, value: T): T {
    this.#lefts.set(site, value);
    return value;
  }

  right<T>(site: number, value: T): T {
    const isSecret = isSecretToken(value);
    for (const other of membersOf(this.#lefts.get(site))) {
      const plain = isSecret ? other : isSecretToken(other) ? value : undefined;
      if (typeof plain !== "object" && plain !== undefined && plain !== "") this.compared.add(plain);
    }
    return value;
  }

  kind<T>(_site: number, value: T): T {
    this.askedKind ||= isSecretToken(value);
    return value;
  }

  reset(): void {
    this.compared.clear();
    this.#lefts.clear();
    this.askedKind = false;
  }
}

/** What a search of it would compare with, as far as that can be read. */
function membersOf(value: unknown): unknown[] {
  if (value instanceof Set || value instanceof Map) return [...value.keys()];
  if (!Array.isArray(value)) return [value];
  return Array.from(value.keys(), (index) => {
    try {
      return value[index];
    } catch {
      return undefined;
    }
  });
}
