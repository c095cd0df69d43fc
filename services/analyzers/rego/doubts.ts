// Rego sees a stand-in for each secret, and no unknown value. This finds the verdicts that the real ones could change.
import { LRUCache } from "lru-cache";
import { parseJson, stringifyJson } from "../../../model/json.ts";
import type { Attributes, Value } from "../../../model/value.ts";
import type { Excerpt, Hidden } from "../../../replay/analyzers/analyzer.ts";
import { mentions, type Rule } from "../../../replay/analyzers/rego-rules.ts";
import { OpaFault } from "./opa.ts";
import type { Queries, Violation } from "./queries.ts";

const UNKNOWN = /"\(unknown ([^"]*)\)"/g;
const SECRET_TEXT = /"\(secret \w+\)"/g;
const SECRET_OTHER = /\{"\$secret":"[^"]*"\}/g;
const MEMBER_OF_TEXT = /"([^"]+)":\[?"\(secret /g;
const MEMBER_OF_OTHER = /"([^"]+)":\[?\{"\$secret"/g;
const MAX_CONSTANTS = 200;

/** A rule's verdict on a resource depends on a hidden value. `messages` are the failures that do, if not all. */
export interface Doubt {
  rule: Rule;
  address: string;
  messages?: string[];
}

/** Some stand-ins, as JSON, and what to try in the place of them all. */
interface Guess {
  standIns: string[];
  value: Value;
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

  /** Looks at one resource at a time. An excerpt is small, and most are the same from one deployment to the next. */
  async within(excerpts: Excerpt[]): Promise<Doubt[]> {
    const doubts: Doubt[] = [];
    for (const excerpt of excerpts) {
      const found =
        this.#byExcerpt.get(excerpt) ??
        (await (excerpt.filled ? this.#aboutUnknowns(excerpt) : this.#aboutSecrets(excerpt)));
      this.#byExcerpt.set(excerpt, found);
      doubts.push(...found);
    }
    return doubts;
  }

  /** For a rule that reads a hidden value only once it has found another resource, which no excerpt has. */
  async across(rule: Rule, found: Violation[], document: Value, { excerpts, filled }: Hidden): Promise<Doubt[]> {
    if (!rule.joins) return [];
    const texts = excerpts.map((excerpt) => stringifyJson(excerpt.filled ?? excerpt.document));
    const mayRead = (text: string): boolean =>
      rule.reach.calls.has("walk") || names(rule, text, MEMBER_OF_TEXT) || names(rule, text, MEMBER_OF_OTHER);
    const secrets = texts
      .filter(mayRead)
      .flatMap((text) => [...matches(text, SECRET_TEXT), ...matches(text, SECRET_OTHER)]);
    const unknowns = mentions(rule, "after_unknown") ? [] : texts.flatMap((text) => unknownsIn(text, rule));
    const doubts: Doubt[] = [];
    if (secrets.length > 0) {
      // To be quick, all get the same guess at once. That makes them equal, so it is compared with their being equal.
      const [same] = await this.queries.runVariants([rule], document, [replacing(secrets, secrets[0]!)]);
      const guesses = this.#constants([rule]).map((value) => ({ standIns: secrets, value }));
      doubts.push(...(await this.#guess(new Map([[rule, same![0]!]]), "", document, guesses)));
    }
    if (filled && unknowns.length > 0) {
      const guesses = this.#scalars([rule]).map((value) => ({ standIns: unknowns, value }));
      doubts.push(...(await this.#guess(new Map([[rule, found]]), "", filled, guesses)));
    }
    return doubts;
  }

  async #aboutSecrets({ address, type, document }: Excerpt): Promise<Doubt[]> {
    const text = stringifyJson(document);
    const known = this.#byText.get(text);
    if (known) return known;
    const [texts, others] = [matches(text, SECRET_TEXT), matches(text, SECRET_OTHER)];
    const doubts: Doubt[] = [];
    const unread = new Map<Rule, Violation[]>();
    const seen: string[] = [];
    for (const rule of this.#rulesFor(type)) {
      const plain = (await this.#readsOther(rule, text, others))
        ? undefined
        : await this.queries.runGuarded([rule], document);
      if (plain) unread.set(rule, plain[0]!);
      else doubts.push({ rule, address });
      if (plain && names(rule, text, MEMBER_OF_TEXT)) seen.push(...(await this.queries.textsSeen(rule, document)));
    }
    const rules = [...unread.keys()];
    const plainTexts = new Set([
      ...this.#constants(rules),
      ...seen.filter((each) => each && !each.includes("(secret ")),
    ]);
    const shapes = others.length > 0 ? this.#scalars(rules).flatMap((value) => shapesOf(value, rules)) : [];
    const guesses = [...oneByOne(texts, [...plainTexts]), ...oneByOne(others, shapes)];
    doubts.push(...(await this.#guess(unread, address, document, guesses)));
    this.#byText.set(text, doubts);
    return doubts;
  }

  /** Nothing can stand in for a hidden map, list or number. Naming one counts as reading it, as does using a part. */
  async #readsOther(rule: Rule, text: string, standIns: string[]): Promise<boolean> {
    if (standIns.length === 0) return false;
    if (names(rule, text, MEMBER_OF_OTHER)) return true;
    for (const shape of shapesOf("(secret part)", [rule]).slice(1)) {
      const opened = text.replace(SECRET_OTHER, () => JSON.stringify(shape));
      if (!(await this.queries.runGuarded([rule], parseJson(opened) as Attributes))) return true;
    }
    return false;
  }

  /** A rule that reads `after_unknown` has made up its own mind about such values. */
  async #aboutUnknowns({ address, type, document, filled }: Excerpt): Promise<Doubt[]> {
    const text = stringifyJson(filled);
    const doubts: Doubt[] = [];
    for (const rule of this.#rulesFor(type).filter((each) => !mentions(each, "after_unknown"))) {
      const unknowns = unknownsIn(text, rule);
      const walked = rule.reach.calls.has("walk") ? matches(text, UNKNOWN) : [];
      if (unknowns.length + walked.length === 0) continue;
      const enters = [...text.matchAll(UNKNOWN)].some(([, name]) => rule.reach.entered.has(name!));
      if (enters || !(await this.queries.runGuarded([rule], filled!))) doubts.push({ rule, address });
      else {
        const plain = new Map([[rule, (await this.queries.run([rule], document))[0]!]]);
        const values = this.#scalars([rule]);
        const together = walked.length > 0 ? values.map((value) => ({ standIns: walked, value })) : [];
        doubts.push(...(await this.#guess(plain, address, filled!, [...oneByOne(unknowns, values), ...together])));
      }
    }
    return doubts;
  }

  #rulesFor(type: string): Rule[] {
    return this.rules.filter(({ types }) => types?.has(type) ?? true);
  }

  #constants(rules: Rule[]): string[] {
    const texts = new Set([...rules.flatMap(({ reach }) => [...reach.texts]), ...this.texts]);
    return [...texts].filter(Boolean).slice(0, MAX_CONSTANTS);
  }

  #scalars(rules: Rule[]): Value[] {
    const numbers = rules
      .flatMap(({ reach }) => [...reach.numbers])
      .flatMap((number) => [number - 1, number, number + 1]);
    return [true, false, "(other)", ...new Set(numbers), ...this.#constants(rules)];
  }

  /** A comparison cannot be guarded, so what a hidden value may be compared with is tried in its place. */
  async #guess(plain: Map<Rule, Violation[]>, address: string, document: Value, guesses: Guess[]): Promise<Doubt[]> {
    const rules = [...plain.keys()];
    if (rules.length === 0 || guesses.length === 0) return [];
    const changes = guesses.map(({ standIns, value }) => replacing(standIns, stringifyJson(value)));
    const variants = await this.queries.runVariants(rules, document, changes).catch((error) => {
      if (!(error instanceof OpaFault)) throw error;
    });
    return rules.flatMap((rule, nth): Doubt[] => {
      if (!variants) return [{ rule, address }];
      const holdsIn = (message: string, index: number): boolean => {
        const { standIns, value } = guesses[index]!;
        const expected = standIns.reduce((text, each) => text.split(each.slice(1, -1)).join(String(value)), message);
        return variants[index]![nth]!.some((other) => other.message === expected || other.message === message);
      };
      const found = plain.get(rule)!.map(({ message }) => message);
      const messages = found.filter((message) => !variants.every((_, index) => holdsIn(message, index)));
      const findsMore = variants.some((variant) => variant[nth]!.length > found.length);
      return messages.length > 0 || findsMore ? [{ rule, address, messages }] : [];
    });
  }
}

function matches(text: string, pattern: RegExp): string[] {
  return [...new Set(text.match(pattern))];
}

/** Whether a rule mentions one of the names that a pattern captures. */
function names(rule: Rule, text: string, pattern: RegExp): boolean {
  return [...text.matchAll(pattern)].some(([, name]) => mentions(rule, name!));
}

function unknownsIn(text: string, rule: Rule): string[] {
  return matches(text, UNKNOWN).filter((standIn) => names(rule, standIn, UNKNOWN));
}

function oneByOne(standIns: string[], values: Value[]): Guess[] {
  return standIns.flatMap((standIn) => values.map((value) => ({ standIns: [standIn], value })));
}

function replacing(standIns: string[], json: string): Record<string, string> {
  return Object.fromEntries(standIns.map((standIn) => [standIn, json]));
}

/** A value by itself, and then in the maps and lists where some rules could look for it. */
function shapesOf(value: Value, rules: Rule[]): Value[] {
  const keys = rules.flatMap(({ reach }) => [...reach.keys, ...reach.texts]);
  const mapOf = (inner: Value): Attributes => Object.fromEntries(keys.map((key) => [key, inner]));
  return [value, mapOf(value), mapOf([value]), [value, mapOf(value), mapOf([value])]];
}
