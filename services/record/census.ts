import type { Entry } from "./entries.ts";

/** What must be known of all of a state's resources. It passes from each state to the next, changed by their difference. */
export class Census {
  /** How many are current and managed. */
  count = 0;
  /** Every id and ARN in the state, and some that were in earlier ones. */
  readonly identifiers = new Set<unknown>();
  readonly #keys = new Set<string>();

  /** Whether so many identifiers are stale that it is time to start again. */
  get isStale(): boolean {
    return this.identifiers.size > 8 * this.#keys.size + 1000;
  }

  /** False if a name is then there twice, which leaves the census unfit for use. */
  update(gone: Iterable<Entry>, come: Iterable<Entry>): boolean {
    for (const { name } of gone) {
      this.#keys.delete(name.key);
      if (isCounted(name)) this.count--;
    }
    for (const { name } of come) {
      if (this.#keys.has(name.key)) return false;
      this.#keys.add(name.key);
      if (isCounted(name)) this.count++;
      for (const identifier of name.identifiers) this.identifiers.add(identifier);
    }
    return true;
  }
}

function isCounted({ mode, deposed }: Entry["name"]): boolean {
  return mode === "managed" && deposed === undefined;
}
