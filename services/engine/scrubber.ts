import { canonicalJson } from "../../model/json.ts";
import { eachLeaf, valueAt } from "../../model/path.ts";
import { Problem } from "../../model/problem.ts";
import { Recogniser } from "../../model/secrets/recognise.ts";
import { Redactor } from "../../model/secrets/redactor.ts";
import { BigNumber, type Value } from "../../model/value.ts";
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
    const marked = [...this.#marked];
    return new Problem(kind, marked.reduce(withoutWord, withoutValues(redactor.text(message), marked)));
  }
}

/** Short texts and numbers are hidden only where they stand alone, or little of the message would be left. */
function withoutWord(message: string, leaf: Value): string {
  const word = typeof leaf === "number" || leaf instanceof BigNumber ? canonicalJson(leaf) : leaf;
  if (typeof word !== "string" || word.trim() === "" || !message.includes(word)) return message;
  const escaped = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return message.replace(new RegExp(`(?<!\\w)${escaped}(?!\\w)`, "g"), "…");
}
