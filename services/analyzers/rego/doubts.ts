// Rego sees a stand-in for each secret. These checks find the verdicts that the real value might have changed.
import { LRUCache } from "lru-cache";
import { stringifyJson } from "../../../model/json.ts";
import type { Excerpt } from "../../../replay/analyzers/analyzer.ts";
import type { Rule } from "../../../replay/analyzers/rego-rules.ts";
import { hasStandIn } from "../../record/disguise.ts";
import { OpaFault } from "./opa.ts";
import type { Queries, Violation } from "./queries.ts";

const STAND_IN = /"\(secret \w+\)"/g;
const HIDDEN_MEMBER = /"([^"]+)":\[?\{"\$secret"/g;
const MAX_GUESSES = 200;

/** A rule's verdict on a resource depends on a secret. `messages` are the failures that do, if not all. */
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
      if (!this.#byExcerpt.has(excerpt)) this.#byExcerpt.set(excerpt, await this.#inExcerpt(excerpt));
      doubts.push(...this.#byExcerpt.get(excerpt)!);
    }
    return doubts;
  }

  async #inExcerpt(excerpt: Excerpt): Promise<Doubt[]> {
    const text = stringifyJson(excerpt.document);
    const known = hasStandIn(text) ? this.#byText.get(text) : [];
    if (known) return known;
    const { address, type, document } = excerpt;
    // Nothing can stand in for a hidden map, list or number, so naming it counts as reading it.
    const names = Array.from(text.matchAll(HIDDEN_MEMBER), ([, name]) => name!);
    const doubts: Doubt[] = [];
    const unread = new Map<Rule, Violation[]>();
    for (const rule of this.rules.filter(({ types }) => types?.has(type) ?? true)) {
      const isNamed = names.some((name) => rule.reach.keys.has(name) || rule.reach.texts.has(name));
      const plain = isNamed ? undefined : await this.queries.runGuarded([rule], document);
      if (plain) unread.set(rule, plain[0]!);
      else doubts.push({ rule, address });
    }
    doubts.push(...(await this.#guess(unread, text, address)));
    this.#byText.set(text, doubts);
    return doubts;
  }

  /** A comparison cannot be guarded. But it can only be with a text that the policy has, so each is tried. */
  async #guess(plain: Map<Rule, Violation[]>, text: string, address: string): Promise<Doubt[]> {
    const rules = [...plain.keys()];
    const texts = new Set([...rules.flatMap(({ reach }) => [...reach.texts]), ...this.texts]);
    const guesses = [...texts].filter(Boolean).slice(0, MAX_GUESSES);
    const pairs = [...new Set(text.match(STAND_IN))].flatMap((quoted) => guesses.map((guess) => ({ quoted, guess })));
    if (rules.length === 0 || pairs.length === 0) return [];
    const changes = pairs.map(({ quoted, guess }): [string, string] => [quoted, JSON.stringify(guess)]);
    const variants = await this.queries.runVariants(rules, text, changes).catch((error) => {
      if (!(error instanceof OpaFault)) throw error;
    });
    return rules.flatMap((rule, nth): Doubt[] => {
      if (!variants) return [{ rule, address }];
      const holdsIn = (message: string, index: number): boolean => {
        const expected = message.replaceAll(pairs[index]!.quoted.slice(1, -1), () => pairs[index]!.guess);
        return variants[index]![nth]!.some((other) => other.message === expected || other.message === message);
      };
      const found = plain.get(rule)!.map(({ message }) => message);
      const messages = found.filter((message) => !variants.every((_, index) => holdsIn(message, index)));
      const findsMore = variants.some((variant) => variant[nth]!.length > found.length);
      return messages.length > 0 || findsMore ? [{ rule, address, messages }] : [];
    });
  }
}
