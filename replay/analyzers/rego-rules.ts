// Learns from OPA's compiled syntax trees which rules conftest would run, and what they read.
import { Problem } from "../../model/problem.ts";

interface Term {
  type: string;
  value: unknown;
}

interface RuleTree {
  head: { name?: string; ref: Term[]; args?: Term[]; value?: Term };
  body: { terms: Term | Term[]; negated?: boolean }[];
  else?: RuleTree;
}

export interface ModuleTree {
  package: { path: Term[] };
  rules?: RuleTree[];
}

export type Input = "plan" | "state";

/** What a rule, and the rules and functions that it uses, mention. */
export interface Reach {
  /** The members of the input that they name. */
  members: Set<string>;
  /** They pass the input on as a whole, so `members` may not be all that they read. */
  whole: boolean;
  calls: Set<string>;
  /** The keys in their references. */
  keys: Set<string>;
  /** Of those, the keys that a reference goes on from, as into a list or an object. */
  entered: Set<string>;
  /** Every other string. */
  texts: Set<string>;
  numbers: Set<number>;
  /** The members of `data` that they read and no package defines. */
  data: Set<string>;
}

export interface Rule {
  /** The namespace and the rule: `main/deny`. */
  policy: string;
  warns: boolean;
  /** Rego for its value, and for whether an `exception` lifts it. */
  value: string;
  lifted: string;
  /** The types of resource that it is limited to, where each of its bodies says so. */
  types: Set<string> | undefined;
  /** One of its bodies may look at two resources together. */
  joins: boolean;
  reach: Reach;
}

const RULE = /^(deny|violation|warn)((?:_[a-zA-Z0-9]+)*)$/;

const MEMBERS: Record<Input, string[]> = {
  plan: [
    "resource_changes",
    "resource_drift",
    "planned_values",
    "prior_state",
    "configuration",
    "output_changes",
    "variables",
    "relevant_attributes",
    "deferred_changes",
    "checks",
    "errored",
    "applyable",
    "complete",
    "timestamp",
  ],
  state: [
    "resources",
    "values",
    "outputs",
    "modules",
    "serial",
    "lineage",
    "check_results",
    "deployment",
    "checkpoint",
  ],
};

export function findRules(modules: ModuleTree[], namespaces: string[] | undefined): Rule[] {
  const byPath = new Map<string, Definition>();
  for (const { package: header, rules = [] } of modules) {
    for (const rule of rules) {
      const path = [...header.path.slice(1), rule.head.ref[0]!].map((term) => term.value as string);
      const definition = byPath.get(path.join("\n")) ?? { path, bodies: [] };
      byPath.set(path.join("\n"), definition);
      definition.bodies.push(rule);
    }
  }
  const all = [...byPath.values()];
  return all
    .filter(({ path, bodies }) => RULE.test(path.at(-1)!) && !bodies[0]!.head.args?.length)
    .filter(({ path }) => namespaces?.includes(path.slice(0, -1).join(".")) ?? true)
    .map((own) => ruleOf(own, byPath.get(own.path.with(-1, "exception").join("\n")), all))
    .sort((a, b) => (a.policy < b.policy ? -1 : 1));
}

/** Whether a rule has a name among its keys or other strings. */
export function mentions({ reach }: Pick<Rule, "reach">, name: string): boolean {
  return reach.keys.has(name) || reach.texts.has(name);
}

/** The documents that have what a rule reads. None means that its shape cannot match. */
export function inputsOf({ members, whole, keys, texts, calls }: Reach): Input[] {
  const among = (has: (name: string) => boolean): Input[] =>
    (["plan", "state"] as const).filter((input) => MEMBERS[input].some(has));
  const named = among((name) => members.has(name));
  if (named.length > 0) return named;
  if (!whole) return [...members].every((name) => name.endsWith("_version")) ? ["plan", "state"] : [];
  // Through an alias, a plan's `resources` and `outputs` cannot be told from a state's.
  const mentioned = among((name) => keys.has(name) || texts.has(name)).slice(0, 1);
  return mentioned.length === 0 && calls.has("walk") ? ["plan", "state"] : mentioned;
}

/** All that one name in one package is defined by. */
interface Definition {
  path: string[];
  bodies: RuleTree[];
}

function ruleOf(own: Definition, exception: Definition | undefined, all: Definition[]): Rule {
  const { path, bodies } = own;
  const name = path.at(-1)!;
  const policy = `${path.slice(0, -1).join(".")}/${name}`;
  if (bodies.some(({ head }) => head.ref.length > 1 && head.value?.value === true)) {
    throw new Problem("invalid", `${policy} is an object, so it would never fail: write \`${name} contains msg if\``);
  }
  const reference = (steps: string[]): string => `data${steps.map((step) => `[${JSON.stringify(step)}]`).join("")}`;
  const [, kind, suffix] = RULE.exec(name)!;
  const types = bodies.map(typesOf);
  return {
    policy,
    warns: kind === "warn",
    value: reference(path),
    lifted: exception ? `${reference(exception.path)}[_][_] == ${JSON.stringify(suffix!.slice(1))}` : "false",
    types: types.every((each) => each.length > 0) ? new Set(types.flat()) : undefined,
    joins: scansOf(exception ? [own, exception] : [own], all, new Map()) > 1,
    reach: reachOf(exception ? [own, exception] : [own], all),
  };
}

/** The types in a body's own expressions of the form `resource.type == "aws_vpc"`. */
function typesOf(rule: RuleTree): string[] {
  if (rule.else) return [];
  return rule.body.flatMap(({ terms, negated }) => {
    if (negated || !Array.isArray(terms) || stepsOf(terms[0]!)[0]?.value !== "eq") return [];
    const type = terms.find((term) => term.type === "string")?.value as string | undefined;
    const isTest = terms.some((term) => stepsOf(term).length === 2 && stepsOf(term)[1]!.value === "type");
    return isTest && type && /^[a-z\d]+_\w+$|^[\w-]+:.*:/.test(type) ? [type] : [];
  });
}

function stepsOf(term: Term): Term[] {
  return term.type === "ref" ? (term.value as Term[]) : [];
}

/** Those that a reference into `data` may lead to. */
function definitionsAt(steps: Term[], all: Definition[]): Definition[] {
  const mayLead = (name: string, step: Term | undefined): boolean => step?.type !== "string" || step.value === name;
  return all.filter(({ path }) => path.every((name, index) => mayLead(name, steps[index])));
}

/** How often one body can go through the input, with the rules that it uses. */
function scansOf(definitions: Definition[], all: Definition[], known: Map<Definition, number>): number {
  const count = (node: unknown): number => {
    if (typeof node !== "object" || node === null) return 0;
    const term = node as Term;
    const [head, ...steps] = term.type === "var" ? [term] : stepsOf(term);
    if (head?.value === "data") return scansOf(definitionsAt(steps, all), all, known);
    // A list that is taken as a whole can be gone through again and again.
    if (head?.value === "input") return /^resource(?:s|_changes)$/.test(String(steps.at(-1)?.value)) ? 2 : 1;
    return Object.values(node).reduce((sum: number, inner) => sum + count(inner), 0);
  };
  for (const each of definitions)
    if (!known.has(each)) known.set(each, 0).set(each, Math.max(...each.bodies.map(count)));
  return Math.max(0, ...definitions.map((each) => known.get(each)!));
}

function reachOf(start: Definition[], all: Definition[]): Reach {
  const [members, calls, keys, entered, texts, data] = Array.from({ length: 6 }, () => new Set<string>());
  const reach = { members, whole: false, calls, keys, entered, texts, numbers: new Set<number>(), data } as Reach;
  const reached = new Set(start);

  const readReference = ([head, ...steps]: Term[]): void => {
    const first = steps[0]?.type === "string" ? (steps[0].value as string) : undefined;
    if (head!.value === "input" && first === undefined) reach.whole = true;
    else if (head!.value === "input") reach.members.add(first!);
    else if (head!.value === "data") {
      const used = definitionsAt(steps, all);
      for (const other of used) reached.add(other);
      if (used.length === 0 && first !== undefined) reach.data.add(first);
    }
    for (const step of steps) step.type === "string" ? reach.keys.add(step.value as string) : visit(step);
    for (const step of steps.slice(0, -1)) if (step.type === "string") reach.entered.add(step.value as string);
  };

  const visit = (node: unknown): void => {
    if (typeof node !== "object" || node === null) return;
    const { type, value, terms } = node as Term & { terms?: unknown };
    const call = type === "call" ? value : terms;
    if (Array.isArray(call)) reach.calls.add(Array.from(stepsOf(call[0]), (step) => step.value).join("."));
    if (type === "ref") readReference(value as Term[]);
    else if (type === "var") readReference([node as Term]);
    else if (type === "string") reach.texts.add(value as string);
    else if (type === "number") reach.numbers.add(Number(value));
    else for (const inner of Object.values(node)) visit(inner);
  };

  for (const { bodies } of reached) visit(bodies);
  return reach;
}
