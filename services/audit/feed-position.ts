import { hash } from "node:crypto";
import { Problem } from "../../model/problem.ts";

/** A position has to fit in a request's headers. */
const MAX_STACKS = 1000;
const NAME_BYTES = 6;
const ENTRY_BYTES = NAME_BYTES + 4;

/** There is no order across stacks, so a place in the feed is a version for each stack, by a hash of its name. */
export class Position {
  #bytes: Buffer;
  readonly #offsets = new Map<string, number>();

  constructor(id = "1.") {
    this.#bytes = Buffer.from(id.slice(2), "base64url");
    if (this.id !== id || this.#bytes.length % ENTRY_BYTES !== 0) {
      throw new Problem("invalid", "the place to resume from is not the id of an earlier message");
    }
  }

  get id(): string {
    return `1.${this.#bytes.toString("base64url")}`;
  }

  get(stack: string): number {
    const offset = this.#offsetOf(stack);
    return this.#bytes.readUInt32BE(offset);
  }

  set(stack: string, version: number): void {
    const offset = this.#offsetOf(stack);
    this.#bytes.writeUInt32BE(version, offset);
  }

  #offsetOf(stack: string): number {
    const known = this.#offsets.get(stack);
    if (known !== undefined) return known;
    const name = hash("sha256", stack, "buffer").subarray(0, NAME_BYTES);
    let at = 0;
    while (at < this.#bytes.length && name.compare(this.#bytes, at, at + NAME_BYTES) !== 0) at += ENTRY_BYTES;
    if (at === this.#bytes.length) {
      if (at >= MAX_STACKS * ENTRY_BYTES)
        throw new Problem("too-large", `a feed follows at most ${MAX_STACKS} stacks; name fewer`);
      this.#bytes = Buffer.concat([this.#bytes, name], at + ENTRY_BYTES);
    }
    this.#offsets.set(stack, at + NAME_BYTES);
    return at + NAME_BYTES;
  }
}
