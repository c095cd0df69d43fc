// Rego sees a stand-in for each secret, and no unknown value. This finds the verdicts that the real ones could change.
import { LRUCache } from "lru-cache";
import { stringifyJson } from "../../../model/json.ts";
import type { Value } from "../../../model/value.ts";
import type { Excerpt } from "../../../replay/analyzers/analyzer.ts";
import { mentions, type Rule } from "../../../replay/analyzers/rego-rules.ts";
import { OpaFault } from "./opa.ts";
import type { Queries, Violation } from "./queries.ts";

const UNKNOWN = /"\(unknown ([^"]*)\)"/g;
const SECRET = /"\(secret \w+\)"/g;
const HIDDEN_MEMBER = /"([^"]+)":\[?\{"\$secret"/g;
const MAX_GUESSES = 200;

/** A rule's verdict on a resource depends on a hidden value. `messages` are the failures that do, if not all. */
export interface Doubt {
  rule: Rule;
  address: string;
  messages?: string[];
}

export class Doubts {
  readonly #byExcerpt = new WeakMap<Excerpt, Doubt[]>();
  readonly #byText = new LRUCache<string, Doubt[]>({ maxSize: 64e6, sizeCalculation: (_, text) => text.length });

  /** `texts` are the strings in the data files. */
  constructor(
    private readonly queries: Queries,
    private readonly rules: Rule[],
    private readonly texts: string[],
  ) {}

  /** An excerpt is small, and most are the same from one deployment to the next. */
  async in(excerpts: Excerpt[]): Promise<Doubt[]> {
    const doubts: Doubt[] = [];
    for (const excerpt of excerpts) {
      if (!this.#byExcerpt.has(excerpt))
        this.#byExcerpt.set(
          excerpt,
          await (excerpt.filled ? this.#aboutUnknowns(excerpt) : this.#aboutSecrets(excerpt)),
        );
      doubts.push(...this.#byExcerpt.get(excerpt)!);
    }
    return doubts;
  }

  async #aboutSecrets({ address, type, document }: Excerpt): Promise<Doubt[]> {
    const text = stringifyJson(document);
    const known = this.#byText.get(text);
    if (known) return known;
    // Nothing can stand in for a hidden map, list or number, so naming it counts as reading it.
    const names = Array.from(text.matchAll(HIDDEN_MEMBER), ([, name]) => name!);
    const doubts: Doubt[] = [];
    const unread = new Map<Rule, Violation[]>();
    for (const rule of this.#rulesFor(type)) {
      const plain = names.some((name) => mentions(rule, name))
        ? undefined
        : await this.queries.runGuarded([rule], document);
      if (plain) unread.set(rule, plain[0]!);
      else doubts.push({ rule, address });
    }
    doubts.push(...(await this.#guess(unread, address, text, text.match(SECRET) ?? [], [])));
    this.#byText.set(text, doubts);
    return doubts;
  }

  /** A rule that reads `after_unknown` has made up its own mind about such values. */
  async #aboutUnknowns({ address, type, document, filled }: Excerpt): Promise<Doubt[]> {
    const text = stringifyJson(filled);
    const unknowns = [...text.matchAll(UNKNOWN)];
    const doubts: Doubt[] = [];
    for (const rule of this.#rulesFor(type).filter((each) => !mentions(each, "after_unknown"))) {
      const own = unknowns.filter(([, name]) => mentions(rule, name!));
      if (own.length === 0) continue;
      if (own.some(([, name]) => rule.reach.entered.has(name!)) || !(await this.queries.runGuarded([rule], filled!))) {
        doubts.push({ rule, address });
      } else {
        const plain = new Map([[rule, (await this.queries.run([rule], document))[0]!]]);
        doubts.push(
          ...(await this.#guess(
            plain,
            address,
            text,
            own.map(([quoted]) => quoted),
            [true, false, "(other)", ...rule.reach.numbers],
          )),
        );
      }
    }
    return doubts;
  }

  #rulesFor(type: string): Rule[] {
    return this.rules.filter(({ types }) => types?.has(type) ?? true);
  }

  /** A comparison cannot be guarded. But it can only be with a constant that the policy has, so each is tried. */
  async #guess(
    plain: Map<Rule, Violation[]>,
    address: string,
    text: string,
    standIns: string[],
    more: Value[],
  ): Promise<Doubt[]> {
    const rules = [...plain.keys()];
    const texts = new Set([...rules.flatMap(({ reach }) => [...reach.texts]), ...this.texts]);
    const guesses = [...more, ...[...texts].filter(Boolean).slice(0, MAX_GUESSES)];
    const pairs = [...new Set(standIns)].flatMap((quoted) => guesses.map((guess) => ({ quoted, guess })));
    if (rules.length === 0 || pairs.length === 0) return [];
    const changes = pairs.map(({ quoted, guess }): [string, string] => [quoted, JSON.stringify(guess)]);
    const variants = await this.queries.runVariants(rules, text, changes).catch((error) => {
      if (!(error instanceof OpaFault)) throw error;
    });
    return rules.flatMap((rule, nth): Doubt[] => {
      if (!variants) return [{ rule, address }];
      const holdsIn = (message: string, index: number): boolean => {
        const expected = message.replaceAll(pairs[index]!.quoted.slice(1, -1), () => String(pairs[index]!.guess));
        return variants[index]![nth]!.some((other) => other.message === expected || other.message === message);
      };
      const found = plain.get(rule)!.map(({ message }) => message);
      const messages = found.filter((message) => !variants.every((_, index) => holdsIn(message, index)));
      const findsMore = variants.some((variant) => variant[nth]!.length > found.length);
      return messages.length > 0 || findsMore ? [{ rule, address, messages }] : [];
    });
  }
}
