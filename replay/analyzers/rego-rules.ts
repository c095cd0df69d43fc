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

/** What the rules of a package, and of the packages that it uses, mention. */
export interface Reach {
  /** The members of the input that they name. */
  members: Set<string>;
  /** They pass the input on as a whole, so `members` may not be all that they read. */
  whole: boolean;
  calls: Set<string>;
  /** The keys in their references. */
  keys: Set<string>;
  /** Every other string. */
  texts: Set<string>;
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
  reach: Reach;
}

const RULE = /^(deny|violation|warn)((?:_[a-zA-Z0-9]+)*)$/;

const MEMBERS: Record<Input, string[]> = {
  plan: [
    ...["resource_changes", "resource_drift", "planned_values", "prior_state", "configuration", "output_changes"],
    ...["variables", "relevant_attributes", "deferred_changes", "checks", "errored", "applyable", "complete"],
  ],
  state: ["resources", "outputs", "modules", "serial", "lineage", "check_results", "deployment", "checkpoint"],
};

export function findRules(modules: ModuleTree[], namespaces: string[] | undefined): Rule[] {
  const packages = new Map<string, RuleTree[]>();
  for (const { package: header, rules = [] } of modules) {
    const name = JSON.stringify(header.path.slice(1).map((term) => term.value));
    packages.set(name, [...(packages.get(name) ?? []), ...rules]);
  }
  const all = Array.from(packages, ([name, rules]) => ({ path: JSON.parse(name) as string[], rules }));
  return all
    .filter(({ path }) => namespaces?.includes(path.join(".")) ?? true)
    .flatMap((own) => rulesOf(own, reachOf(own, all)))
    .sort((a, b) => (a.policy < b.policy ? -1 : 1));
}

/** The documents that have what some rules read. None means that their shape cannot match. */
export function inputsOf({ members, whole, keys, texts, calls }: Reach): Input[] {
  const among = (has: (name: string) => boolean): Input[] =>
    (["plan", "state"] as const).filter((input) => MEMBERS[input].some(has));
  const named = among((name) => members.has(name));
  if (named.length > 0) return named;
  if (!whole) return [...members].every((name) => name === "terraform_version") ? ["state"] : [];
  // Through an alias, a plan's `resources` and `outputs` cannot be told from a state's.
  const mentioned = among((name) => keys.has(name) || texts.has(name)).slice(0, 1);
  return mentioned.length === 0 && calls.has("walk") ? ["plan", "state"] : mentioned;
}

interface Package {
  path: string[];
  rules: RuleTree[];
}

function rulesOf({ path, rules }: Package, reach: Reach): Rule[] {
  const at = `data${path.map((step) => `[${JSON.stringify(step)}]`).join("")}`;
  const nameOf = ({ head }: RuleTree): string => head.ref[0]!.value as string;
  const hasExceptions = rules.some((rule) => nameOf(rule) === "exception");
  const checks = rules.filter((rule) => RULE.test(nameOf(rule)) && !rule.head.args?.length);
  return Array.from(new Set(checks.map(nameOf)), (name) => {
    const policy = `${path.join(".")}/${name}`;
    const bodies = checks.filter((rule) => nameOf(rule) === name);
    if (bodies.some(({ head }) => head.ref.length > 1 && head.value?.value === true)) {
      throw new Problem("invalid", `${policy} is an object, so it would never fail: write \`${name} contains msg if\``);
    }
    const [, kind, suffix] = RULE.exec(name)!;
    const types = bodies.map(typesOf);
    return {
      policy,
      warns: kind === "warn",
      value: `${at}.${name}`,
      lifted: hasExceptions ? `${at}.exception[_][_] == ${JSON.stringify(suffix!.slice(1))}` : "false",
      types: types.every((each) => each.length > 0) ? new Set(types.flat()) : undefined,
      reach,
    };
  });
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

function reachOf(start: Package, all: Package[]): Reach {
  const [members, calls, keys, texts, data] = Array.from({ length: 5 }, () => new Set<string>());
  const reach = { members, whole: false, calls, keys, texts, data } as Reach;
  const reached = new Set([start]);

  const readReference = ([head, ...steps]: Term[]): void => {
    const first = steps[0]?.type === "string" ? (steps[0].value as string) : undefined;
    if (head!.value === "input" && first === undefined) reach.whole = true;
    else if (head!.value === "input") reach.members.add(first!);
    else if (head!.value === "data") {
      const mayLead = (name: string, step: Term | undefined): boolean => step?.type !== "string" || step.value === name;
      const used = all.filter(({ path }) => path.every((name, index) => mayLead(name, steps[index])));
      for (const other of used) reached.add(other);
      if (used.length === 0 && first !== undefined) reach.data.add(first);
    }
    for (const step of steps) step.type === "string" ? reach.keys.add(step.value as string) : visit(step);
  };

  const visit = (node: unknown): void => {
    if (typeof node !== "object" || node === null) return;
    const { type, value, terms } = node as Term & { terms?: unknown };
    const call = type === "call" ? value : terms;
    if (Array.isArray(call))
      reach.calls.add(
        stepsOf(call[0])
          .map((step) => step.value)
          .join("."),
      );
    if (type === "ref") readReference(value as Term[]);
    else if (type === "var") readReference([node as Term]);
    else if (type === "string") reach.texts.add(value as string);
    else for (const inner of Object.values(node)) visit(inner);
  };

  for (const { rules } of reached) visit(rules);
  return reach;
}
