import { eachLeaf } from "../../../model/path.ts";
import { Problem } from "../../../model/problem.ts";
import type { Resource } from "../../../model/resource.ts";
import type { Value } from "../../../model/value.ts";
import { Addresses } from "../../../replay/analyzers/addresses.ts";
import type { AnalyzedPolicy } from "../../../replay/analyzers/analysis.ts";
import type { Analyzer, Finding, Hidden, Part, Scene, StackChecks } from "../../../replay/analyzers/analyzer.ts";
import { errorsOf } from "../../../replay/analyzers/feeder.ts";
import {
  findRules,
  type Input,
  inputsOf,
  type ModuleTree,
  mentions,
  type Rule,
} from "../../../replay/analyzers/rego-rules.ts";
import type { RegoSource } from "../sources.ts";
import { type Doubt, Doubts } from "./doubts.ts";
import { Opa, OpaFault } from "./opa.ts";
import { Queries, type Violation } from "./queries.ts";

/** The state stays in OPA's store, parsed, and is patched from one deployment to the next. */
const STORED_STATE = "statetape_state";
const DOUBTFUL = "it depends on a value that is secret, or not known yet";

export async function startRego(source: RegoSource): Promise<Analyzer> {
  const opa = new Opa(source);
  try {
    await opa.start();
    const { result } = await opa.call<{ result: { ast: ModuleTree }[] }>("GET", "/v1/policies");
    const rules = findRules(
      result.map(({ ast }) => ast),
      source.namespaces,
    );
    if (rules.length === 0) {
      const where = source.namespaces ? ` in ${source.namespaces.join(" or ")}` : "";
      throw new Problem("invalid", `${source.name} has no rule named deny, violation or warn${where}`);
    }
    return await new Rego(opa, rules, source.hash).load();
  } catch (error) {
    opa.close();
    throw error;
  }
}

class Rego implements Analyzer {
  readonly policies: AnalyzedPolicy[];
  readonly parts: Part[];
  readonly planMembers: string[] | undefined;
  readonly stack: StackChecks;
  readonly notes = new Map<string, Set<string>>();
  readonly #queries: Queries;
  readonly #reading: Record<Input, Rule[]>;
  readonly #doubts = new Map<Input, Doubts>();
  #addresses = new Addresses();
  #stackName: string | undefined;

  constructor(
    private readonly opa: Opa,
    private readonly rules: Rule[],
    hash: string,
  ) {
    this.policies = rules.map(({ policy: name, warns }) => {
      return { name, kind: "rego", hash, severity: warns ? "low" : "medium", level: warns ? "advisory" : "mandatory" };
    });
    const reading = (input: Input): Rule[] => rules.filter(({ reach }) => inputsOf(reach).includes(input));
    this.#reading = { plan: reading("plan"), state: reading("state") };
    this.parts = (["plan", "state"] as const).filter((input) => this.#reading[input].length > 0);
    if (this.#reading.state.some((rule) => rule.reach.members.has("values") || mentions(rule, "root_module")))
      this.parts.push("values");
    const reaches = this.#reading.plan.map(({ reach }) => reach);
    this.planMembers = reaches.some(({ whole }) => whole) ? undefined : reaches.flatMap(({ members }) => [...members]);
    this.stack = { policies: rules.map(({ policy }) => policy), check: (scene) => this.#check(scene) };
    this.#queries = new Queries(opa, rules);
  }

  /** Only the data that rules read is loaded, so that fixtures among them do no harm. */
  async load(): Promise<this> {
    const wanted = new Set(this.rules.flatMap(({ reach }) => [...reach.data]));
    const data = wanted.size > 0 ? await this.opa.data() : {};
    const texts: string[] = [];
    for (const name of wanted) {
      if (Object.hasOwn(data, name)) {
        await this.opa.call("PATCH", "/v1/data", [
          { op: "add", path: `/${encodeURIComponent(name)}`, value: data[name] },
        ]);
        eachLeaf(data[name]!, (leaf) => typeof leaf === "string" && texts.push(leaf));
      } else {
        for (const rule of this.rules.filter(({ reach }) => reach.data.has(name))) {
          this.#note(rule, `it reads data.${name}, which none of its files defines`);
        }
      }
    }
    for (const input of ["plan", "state"] as const)
      this.#doubts.set(input, new Doubts(this.#queries, this.#reading[input], texts));
    await this.opa.call("PUT", `/v1/data/${STORED_STATE}`, {});
    await this.#queries.install();
    return this;
  }

  matches = (policy: string, { type }: Resource): boolean =>
    this.rules.find((rule) => rule.policy === policy)!.types?.has(type) ?? true;

  close(): void {
    this.opa.close();
  }

  async #check(scene: Scene): Promise<Finding[]> {
    const { state, plan, put } = scene.frame;
    if (scene.stack !== this.#stackName) [this.#stackName, this.#addresses] = [scene.stack, new Addresses()];
    for (const address of [...put.map(({ resource }) => resource.address), ...(plan?.addresses ?? [])])
      this.#addresses.add(address);
    const findings = this.rules.flatMap((rule) => this.#misfit(rule, scene));
    const fitting = (input: Input): Rule[] =>
      this.#reading[input].filter((rule) => !findings.some(({ policy }) => policy === rule.policy));
    const [onState, onPlan] = [fitting("state"), fitting("plan")];

    const found: Finding[][] = [findings];
    if (state && this.#reading.state.length > 0) {
      const patch = state.patch.map((step) => ({ ...step, path: `/${STORED_STATE}${step.path}` }));
      if (patch.length > 0) await this.opa.call("PATCH", "/v1/data", patch);
      const excerpts = [...Array.from(scene.entries.values(), (entry) => entry.excerpt), ...state.excerpts].filter(
        (each) => !!each,
      );
      if (state.members.length > 0)
        found.push(await this.#run("state", onState, `data.${STORED_STATE}`, { ...state, excerpts }));
    }
    if (plan) {
      for (const rule of onPlan) this.#noteUnknown(rule, plan.unknown);
      found.push(await this.#run("plan", onPlan, plan.document, plan));
    }
    return found.flat();
  }

  /** conftest passes a document of the wrong shape, although nothing was checked. */
  #misfit(rule: Rule, { frame: { state, plan } }: Scene): Finding[] {
    const { policy, reach } = rule;
    const inputs = inputsOf(reach);
    const named = [...reach.members].slice(0, 4).map((name) => `input.${name}`);
    const misfit = (verdict: Finding["verdict"], reason: string): Finding[] => {
      const message = `the input's shape cannot match: it reads ${named.join(", ") || "the whole input"}, ${reason}`;
      this.#note(rule, message);
      return [{ policy, verdict, message }];
    };
    if (inputs.length === 0) return misfit("error", "but a plan has resource_changes and a state has resources");
    if (plan && inputs.includes("plan")) return [];
    if (!inputs.includes("state"))
      return misfit("unknown", "but there is no Terraform or OpenTofu plan for this deployment");
    if (!state) return misfit("unknown", "but no state can be made from this plan");
    const fits = reach.whole || inputs.length > 1 || state.members.some((name) => reach.members.has(name));
    return fits || state.members.length === 0
      ? []
      : misfit("unknown", `but this state has ${state.members.join(", ")}`);
  }

  async #run(input: Input, rules: Rule[], document: Value, hidden: Hidden): Promise<Finding[]> {
    if (rules.length === 0) return [];
    const [{ excerpts }, doubter] = [hidden, this.#doubts.get(input)!];
    try {
      const doubts = await doubter.within(excerpts);
      const guarded =
        excerpts.length > 0 && doubts.length === 0 ? await this.#queries.runGuarded(rules, document) : undefined;
      const results = guarded ?? (await this.#queries.run(rules, document));
      // A rule may read a secret only when it finds other resources too, which no excerpt has.
      for (const rule of guarded || excerpts.length === 0 ? [] : rules) {
        const isExplained = doubts.some((doubt) => doubt.rule === rule && !doubt.messages);
        if (!isExplained && !(await this.#queries.runGuarded([rule], document))) doubts.push({ rule, address: "" });
      }
      for (const [index, rule] of rules.entries()) {
        if (doubts.some((doubt) => doubt.rule === rule)) continue;
        doubts.push(...(await doubter.across(rule, results[index]!, document, hidden)));
      }
      return rules.flatMap((rule, index) => this.#findings(rule, results[index]!, doubts));
    } catch (error) {
      if (!(error instanceof OpaFault)) throw error;
      return errorsOf(
        rules.map(({ policy }) => policy),
        error,
      );
    }
  }

  #findings(rule: Rule, violations: Violation[], allDoubts: Doubt[]): Finding[] {
    const { policy } = rule;
    const doubts = allDoubts.filter((doubt) => doubt.rule === rule);
    const failures = violations.map(({ message, subject }): Finding => {
      const address = this.#addresses.in(subject);
      const isDoubtful = (doubt: Doubt): boolean =>
        doubt.messages?.includes(message) ?? (doubt.address === address || doubt.address === "" || address === "");
      return doubts.some(isDoubtful)
        ? { policy, address, verdict: "unknown", message: `${DOUBTFUL}: ${message}` }
        : { policy, address, verdict: "fail", message };
    });
    const unsaid = doubts.filter(
      ({ address }) => !failures.some((each) => each.address === address && each.verdict === "unknown"),
    );
    return [
      ...failures,
      ...unsaid.map(({ address }): Finding => ({ policy, address, verdict: "unknown", message: DOUBTFUL })),
    ];
  }

  #noteUnknown(rule: Rule, unknown: [string, string][]): void {
    if (mentions(rule, "after_unknown")) return;
    for (const [type, name] of unknown) {
      if (!rule.types?.has(type) || !mentions(rule, name)) continue;
      this.#note(rule, `a plan did not know ${type}.${name} yet; as in conftest, the rule saw it as missing`);
    }
  }

  #note({ policy }: Rule, note: string): void {
    this.notes.set(policy, (this.notes.get(policy) ?? new Set<string>()).add(note));
  }
}
