const STEP = String.raw`[\p{L}\p{N}_-]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?`;
const CANDIDATE = new RegExp(String.raw`urn:pulumi:\S+|${STEP}(?:\.${STEP})+`, "gu");
const KEY = /\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g;

/** Finds the resource that a message is about, since Rego reports only text. */
export class Addresses {
  readonly #known = new Set<string>();
  /** A rule over a state sees `type.name` apart from its module and key. Null stands for several resources. */
  readonly #byShortName = new Map<string, string | null>();

  add(address: string): void {
    if (this.#known.has(address)) return;
    this.#known.add(address);
    const short = address.replace(KEY, "").split(".").slice(-2).join(".");
    this.#byShortName.set(short, this.#byShortName.has(short) ? null : address);
  }

  /** The first address that a text names, or else nothing. */
  in(text: string): string {
    for (const [candidate] of text.matchAll(CANDIDATE)) {
      // What follows an address can be an attribute's name, or punctuation.
      for (let end = candidate.length; end > 0; end--) {
        if (/[\p{L}\p{N}_-]/u.test(candidate[end] ?? "")) continue;
        const name = candidate.slice(0, end);
        if (this.#known.has(name)) return name;
        if (this.#byShortName.has(name)) return this.#byShortName.get(name) ?? name;
      }
    }
    return "";
  }
}
