import { eachLeaf, valueAt } from "../../model/path.ts";
import { Problem } from "../../model/problem.ts";
import { Recogniser } from "../../model/secrets/recognise.ts";
import { Redactor } from "../../model/secrets/redactor.ts";
import type { Value } from "../../model/value.ts";
import { withoutValues } from "../providers/scrub.ts";
import type { Marked } from "./program/evaluate.ts";

/** Keeps the secrets that a run has met out of its errors. Most runs have none, so it looks only when it has to. */
export class Scrubber {
  readonly #unread: Marked[] = [];
  readonly #recogniser = new Recogniser();
  readonly #marked = new Set<Value>();

  note(values: Marked): void {
    this.#unread.push(values);
  }

  /** A marked value is hidden even if it is short, and any other if it could be a credential. */
  scrub({ kind, message }: Problem): Problem {
    for (const { value, secrets } of this.#unread.splice(0)) {
      this.#recogniser.value(
        [value],
        secrets.map((path) => [0, ...path]),
      );
      for (const path of secrets) eachLeaf([valueAt(value, path) ?? null], (leaf) => this.#marked.add(leaf));
    }
    const redactor = new Redactor(this.#recogniser.result(), String);
    return new Problem(kind, withoutValues(redactor.text(message), [...this.#marked]));
  }
}
