import { MIN_CREDENTIAL_LENGTH as WINDOW } from "./rules.ts";

/** Finds any of many credentials in a text, as written or encoded, in time that follows the text's length. */
export class Matcher {
  /** Forms by a hash of their first characters, then by length, so that many with one prefix cost one look-up. */
  readonly #forms = new Map<number, Map<number, Set<string>>>();
  readonly #filter = new Uint8Array(1 << 16);
  /** Hashes of the forms' last characters, so that a text that repeats a long form's start is not compared with all of it. */
  readonly #ends = new Set<number>();

  constructor(secrets: Iterable<string>) {
    for (const secret of secrets) for (const form of formsOf(secret)) if (form.length >= WINDOW) this.#add(form);
  }

  /** The start and end of the first credential at or after `from`. */
  find(text: string, from = 0): [number, number] | undefined {
    if (this.#forms.size === 0) return undefined;
    let hash = 0;
    for (let end = from; end < text.length; end++) {
      hash = roll(hash, text.charCodeAt(end));
      const start = end - WINDOW + 1;
      if (start < from || this.#filter[slotOf(hash)] === 0) continue;
      let longest = 0;
      for (const [length, forms] of this.#forms.get(hash) ?? []) {
        const stop = start + length;
        if (length <= longest || stop > text.length || !this.#ends.has(hashBefore(text, stop) ^ length)) continue;
        if (forms.has(text.slice(start, stop))) longest = length;
      }
      if (longest > 0) return [start, start + longest];
    }
    return undefined;
  }

  #add(form: string): void {
    const hash = hashBefore(form, WINDOW);
    this.#ends.add(hashBefore(form, form.length) ^ form.length);
    this.#filter[slotOf(hash)] = 1;
    const byLength = this.#forms.get(hash) ?? new Map<number, Set<string>>();
    this.#forms.set(hash, byLength.set(form.length, (byLength.get(form.length) ?? new Set<string>()).add(form)));
  }
}

/** Each character shifts out after eight more have come in, which is the window. */
function roll(hash: number, code: number): number {
  return (hash << 4) ^ code;
}

function hashBefore(text: string, end: number): number {
  let hash = 0;
  for (let i = end - WINDOW; i < end; i++) hash = roll(hash, text.charCodeAt(i));
  return hash;
}

function slotOf(hash: number): number {
  return Math.imul(hash, 0x9e3779b1) >>> 16;
}

function formsOf(secret: string): Set<string> {
  const escaped = JSON.stringify(secret).slice(1, -1);
  const goEscaped = escaped.replace(/[<>&]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
  const bytes = Buffer.from(secret);
  const forms = new Set([secret, escaped, goEscaped, encodeURIComponent(bytes.toString())]);
  // Inside a longer base64 text, a secret can start at any of three alignments. Its edges mix with its neighbours.
  for (let shift = 0; shift < 3; shift++) {
    const encoded = Buffer.concat([Buffer.alloc(shift), bytes]).toString("base64");
    const core = encoded.slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3));
    forms.add(core).add(core.replaceAll("+", "-").replaceAll("/", "_"));
  }
  return forms;
}
