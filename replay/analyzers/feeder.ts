import { hash } from "node:crypto";
import { canonicalJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import type { Value } from "../../model/value.ts";
import type { Analyzer, Entry, Finding, Scene } from "./analyzer.ts";

const BATCH = 500;

/** A distinct subject, and its findings once its batch has been checked. */
export interface Checked {
  findings: Finding[];
}

/** Feeds an analyzer. It outlives a stack, so that a version that several stacks share is still checked once. */
export class Feeder {
  readonly #checked = new Map<string, Checked>();
  #waiting: { subject: Value; policies: string[]; checked: Checked }[] = [];
  #breakdown: Problem | undefined;

  constructor(readonly analyzer: Analyzer) {}

  async submit(entry: Entry, scene: Scene): Promise<Checked | undefined> {
    const { resources, matches } = this.analyzer;
    const policies = resources?.policies.filter((policy) => matches(policy, entry.resource, scene.stack)) ?? [];
    if (policies.length === 0) return undefined;
    const subject = resources!.subject(entry, scene);
    const id = hash("sha256", canonicalJson(subject), "base64");
    const known = this.#checked.get(id);
    if (known) return known;
    const checked = { findings: [] };
    this.#checked.set(id, checked);
    if (this.#waiting.push({ subject, policies, checked }) >= BATCH) await this.flush();
    return checked;
  }

  async flush(): Promise<void> {
    const batch = this.#waiting.splice(0);
    if (batch.length === 0) return;
    const results = await this.#attempt(() => this.analyzer.resources!.check(batch.map(({ subject }) => subject)));
    for (const [index, { policies, checked }] of batch.entries()) {
      checked.findings = results instanceof Problem ? errorsOf(policies, results) : results[index]!;
    }
  }

  async checkStack(scene: Scene): Promise<Finding[] | undefined> {
    const { stack } = this.analyzer;
    const result = stack && (await this.#attempt(() => stack.check(scene)));
    return result instanceof Problem ? errorsOf(stack!.policies, result) : result;
  }

  async #attempt<T>(check: () => Promise<T>): Promise<T | Problem> {
    try {
      return this.#breakdown ?? (await check());
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      this.#breakdown = error;
      return error;
    }
  }
}

export function errorsOf(policies: string[], { message }: { message: string }): Finding[] {
  return policies.map((policy) => ({ policy, verdict: "error", message }));
}
