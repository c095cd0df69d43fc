import { append } from "../groups.ts";
import { canonicalJson } from "../json.ts";
import { type PathPattern, parsePattern } from "../path.ts";
import type { RawResource, Resource } from "../resource.ts";
import { type Attributes, member, Secret, SecretFlag, type Value } from "../value.ts";
import { marksOf, replaceHidden, type Visitor } from "./hidden.ts";
import { Matcher } from "./matcher.ts";
import { type Recognised, typeScope } from "./recognise.ts";

const HIDDEN_TEXT = "(secret)";

/** Hides one stack's secrets. Every value passes through it on its way to a reader or a policy. */
export class Redactor {
  readonly #matcher: Matcher;
  readonly #marks = new Map<string, PathPattern[]>();
  readonly #visitor: Required<Visitor>;

  /** `digest` is keyed, so that nobody can test a guess against what is shown. */
  constructor({ values, marks }: Recognised, digest: (text: string) => string) {
    this.#matcher = new Matcher(values);
    for (const [scope, pattern] of marks) {
      append(this.#marks, scope, parsePattern(pattern));
    }
    const hidden = (value: Value): Secret =>
      new (typeof value === "boolean" ? SecretFlag : Secret)(digest(canonicalJson(value)));
    this.#visitor = {
      hidden,
      text: (text) => (this.reveals(text) ? hidden(text) : text),
      name: (name) => (this.reveals(name) ? `(secret ${hidden(name).digest})` : name),
    };
  }

  resource(raw: RawResource): Resource {
    const { sensitive: _, ...resource } = raw;
    return { ...resource, attributes: this.value(raw.attributes, this.marks(raw)) as Attributes };
  }

  /** One top-level attribute, for callers that read few of them. */
  attribute(raw: RawResource, name: string): Value | undefined {
    const value = member(raw.attributes, name);
    // A `value` is judged by the `name` beside it.
    if (name === "value") return member(this.resource(raw).attributes, name);
    return value === undefined ? value : replaceHidden(value, this.marks(raw), this.#visitor, [name]);
  }

  value(value: Value, marks: readonly PathPattern[] = []): Value {
    return replaceHidden(value, marks, this.#visitor);
  }

  /** How a nested member's name is shown. */
  name(name: string): string {
    return this.#visitor.name(name);
  }

  /** Prose, such as an error message, with only the credentials in it replaced. */
  text(text: string): string {
    let [clean, from] = ["", 0];
    for (let found = this.#matcher.find(text); found; found = this.#matcher.find(text, found[0] + 1)) {
      if (found[0] >= from) clean += text.slice(from, found[0]) + HIDDEN_TEXT;
      from = Math.max(from, found[1]);
    }
    return clean + text.slice(from);
  }

  /** Whether a text holds one of the stack's credentials. */
  reveals(text: string): boolean {
    return this.#matcher.find(text) !== undefined;
  }

  /** Every pattern that is hidden in a resource: by its file, by any other version of it, or by its type. */
  marks(raw: Pick<RawResource, "address" | "type" | "sensitive">): PathPattern[] {
    if (this.#marks.size === 0) return marksOf(raw);
    return [...marksOf(raw), ...(this.#marks.get(raw.address) ?? []), ...(this.#marks.get(typeScope(raw.type)) ?? [])];
  }
}
