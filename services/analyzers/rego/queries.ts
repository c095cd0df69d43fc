import { stringifyJson } from "../../../model/json.ts";
import { eachLeaf } from "../../../model/path.ts";
import { Problem } from "../../../model/problem.ts";
import { member, type Value } from "../../../model/value.ts";
import type { Rule } from "../../../replay/analyzers/rego-rules.ts";
import { type Opa, OpaFault } from "./opa.ts";

const MODULE = "statetape.rego";

/** These give the same answer for a secret and its stand-in, or pass it on. */
const HARMLESS = /^(?:eq|assign|equal|neq|is_\w+|type_name|concat|walk|print|trace|object\.get|(?:internal|rego)\..*)$/;

/** It is a keyword too, so `with` cannot name it. Trying the policy's own texts finds what it reads. */
const UNGUARDABLE = "contains";

/** A message of a rule, and the text that may name its resource. */
export interface Violation {
  message: string;
  subject: string;
}

/** Evaluates rules as conftest does. */
export class Queries {
  readonly #guards: { name: string; arity: number }[];

  constructor(
    private readonly opa: Opa,
    private readonly rules: Rule[],
  ) {
    this.#guards = opa.builtins
      .filter(
        ({ name, decl }) =>
          decl.args?.length &&
          name !== UNGUARDABLE &&
          !HARMLESS.test(name) &&
          rules.some(({ reach }) => reach.calls.has(name)),
      )
      .map(({ name, decl }) => ({ name, arity: decl.args!.length }));
  }

  /** A guard stands in for a built-in, and stops the evaluation with a conflict if it is given a hidden value. */
  async install(): Promise<void> {
    const rules = this.rules.map(
      ({ value, lifted }, index) => `rule_${index} := [] if { ${lifted} } else := ${value} if { true } else := []`,
    );
    const guards = this.#guards.map(({ name, arity }, index) => {
      const args = Array.from({ length: arity }, (_, at) => `a${at}`).join(", ");
      return `guard_${index}(${args}) := conflict if { some arg in [${args}]; is_hidden(arg) } else := ${name}(${args})`;
    });
    const module = [
      "package statetape",
      "import rego.v1",
      "conflict := n if { some n in [1, 2] }",
      'is_hidden(value) if { is_string(value); contains(value, "(secret ") }',
      'is_hidden(value) if { is_string(value); startswith(value, "(unknown ") }',
      'is_hidden(value) if { is_object(value); value["$secret"] }',
    ];
    await this.opa.call("PUT", `/v1/policies/${MODULE}`, [...module, ...rules, ...guards].join("\n"));
  }

  /** `document` is a value, or a reference to one in OPA's store. */
  async run(rules: Rule[], document: Value): Promise<Violation[][]> {
    return violationsIn(rules, await this.#evaluate(rules, document, ""));
  }

  /** Gives nothing if a rule hands a hidden value to a built-in. */
  async runGuarded(rules: Rule[], document: Value): Promise<Violation[][] | undefined> {
    const guards = this.#guards.map(({ name }, index) => `with ${name} as data.statetape.guard_${index}`);
    try {
      return violationsIn(rules, await this.#evaluate(rules, document, guards.join(" ")));
    } catch (error) {
      if (error instanceof OpaFault && error.faults[0]?.location?.file === MODULE) return undefined;
      throw error;
    }
  }

  /** Runs rules over a document several times, each with some pieces of its JSON replaced. */
  async runVariants(rules: Rule[], document: Value, changes: Record<string, string>[]): Promise<Violation[][][]> {
    const isStored = typeof document === "string";
    const steps = [
      `text := ${isStored ? `json.marshal(${document})` : "input.text"}`,
      "variant := json.unmarshal(strings.replace_n(input.changes[_], text))",
      `one := ${this.#term(rules)} with input as variant`,
    ];
    const input = { text: isStored ? "" : stringifyJson(document), changes };
    const values = await this.opa.evaluate<Value[][]>(`[one | ${steps.join("; ")}]`, "", input);
    return values.map((each) => violationsIn(rules, each));
  }

  /** The texts of a document, and those that a rule makes from them. The trace of a `walk` would be too long. */
  async textsSeen(rule: Rule, document: Value): Promise<string[]> {
    const texts = new Set<string>();
    const bindings = rule.reach.calls.has("walk") ? [] : await this.opa.bindings(this.#term([rule]), document);
    eachLeaf([document, bindings], (leaf) => typeof leaf === "string" && texts.add(leaf));
    return [...texts];
  }

  #evaluate(rules: Rule[], document: Value, modifiers: string): Promise<Value[]> {
    const term = this.#term(rules);
    return typeof document === "string"
      ? this.opa.evaluate(term, `with input as ${document} ${modifiers}`)
      : this.opa.evaluate(term, modifiers, document);
  }

  #term(rules: Rule[]): string {
    return `[${rules.map((rule) => `data.statetape.rule_${this.rules.indexOf(rule)}`)}]`;
  }
}

function violationsIn(rules: Rule[], values: Value[]): Violation[][] {
  return rules.map((rule, index) => violationsOf(rule, values[index]!));
}

/** Like conftest, it takes only the texts and objects of a set or list. */
function violationsOf({ policy }: Rule, value: Value): Violation[] {
  return (Array.isArray(value) ? value : []).flatMap((item) => {
    if (typeof item === "string") return { message: item, subject: item };
    if (typeof item !== "object" || item === null || Array.isArray(item)) return [];
    const message = member(item, "msg");
    if (typeof message !== "string") throw new Problem("invalid", `${policy} gave an object without a text in "msg"`);
    const named = [item, member(item, "details")].flatMap((each) => [
      member(each, "address"),
      member(each, "resource"),
    ]);
    return { message, subject: [...named.filter((name) => typeof name === "string"), message].join(" ") };
  });
}
