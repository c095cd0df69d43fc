import type { HistoryAnalysis } from "./analysis.ts";
import type { Entry, Finding, Scene } from "./analyzer.ts";
import type { Checked, Feeder } from "./feeder.ts";

type Span = HistoryAnalysis["findings"][number];

/** The deployments through which a resource kept one version. */
interface Life {
  address: string;
  checked: Checked;
  from: number;
  to?: number;
}

/** One analyzer's pass over one stack's frames, which it turns into intervals. */
export class Pass {
  readonly #lives: Life[] = [];
  readonly #living = new Map<string, Life>();
  readonly #matched = new Map<string, Set<string>>();
  readonly #spans = new Map<string, Span[]>();
  readonly #latest = new Map<string, Span>();
  /** Old addresses, by the deployment and the new address. */
  readonly #moves = new Map<string, string>();
  #stackFindings: Finding[] = [];
  #last = 0;

  constructor(private readonly feeder: Feeder) {
    for (const { name } of feeder.analyzer.policies) {
      this.#matched.set(name, new Set());
      this.#spans.set(name, []);
    }
  }

  async step(scene: Scene): Promise<void> {
    const { deployment, put, drop, opaque } = scene.frame;
    for (const [from, to] of scene.frame.moves ?? []) this.#moves.set(`${deployment} ${to}`, from);
    for (const key of drop) this.#end(key);
    // A subject can include the settings of the resource's provider.
    const changed = put.some(({ resource }) => resource.mode === "provider") ? scene.entries.values() : put;
    for (const entry of changed) await this.#begin(entry, scene);
    this.#last = deployment;

    this.#stackFindings = (await this.feeder.checkStack(scene)) ?? this.#stackFindings;
    const message = "the state is encrypted, so it cannot be checked";
    const findings: Finding[] = opaque
      ? this.feeder.analyzer.policies.map(({ name }) => ({ policy: name, verdict: "unknown", message }))
      : this.#stackFindings;
    for (const finding of findings) this.#add(finding, "", deployment, deployment);
  }

  async finish(): Promise<Omit<HistoryAnalysis, "stack">[]> {
    await this.feeder.flush();
    for (const { address, checked, from, to = this.#last } of this.#lives) {
      for (const finding of checked.findings) this.#add(finding, address, from, to);
    }
    const { policies, notes } = this.feeder.analyzer;
    return policies.map((policy) => ({
      policy,
      matched: this.#matched.get(policy.name)!.size,
      notes: [...(notes?.get(policy.name) ?? [])],
      findings: this.#linkMoves(this.#spans.get(policy.name)!),
    }));
  }

  /** A finding that only followed its resource to a new address was not introduced there. */
  #linkMoves(spans: Span[]): Span[] {
    const ends = new Set(spans.map(({ to, address, verdict }) => `${to} ${verdict} ${address}`));
    return spans.map((span) => {
      const movedFrom = this.#moves.get(`${span.from} ${span.address}`);
      return movedFrom && ends.has(`${span.from - 1} ${span.verdict} ${movedFrom}`) ? { ...span, movedFrom } : span;
    });
  }

  async #begin(entry: Entry, scene: Scene): Promise<void> {
    const { key, resource } = entry;
    this.#end(key);
    for (const [policy, keys] of this.#matched)
      if (this.feeder.analyzer.matches(policy, resource, scene.stack)) keys.add(key);
    const checked = await this.feeder.submit(entry, scene);
    if (!checked) return;
    const life = { address: resource.address, checked, from: scene.frame.deployment };
    this.#lives.push(life);
    this.#living.set(key, life);
  }

  #end(key: string): void {
    const life = this.#living.get(key);
    if (life) life.to = this.#last;
    this.#living.delete(key);
  }

  #add({ policy, address: given, verdict, message }: Finding, fallback: string, from: number, to: number): void {
    const address = given || fallback;
    const id = `${policy}\n${address}\n${verdict}\n${message}`;
    const latest = this.#latest.get(id);
    if (latest && latest.from <= from && latest.to >= from - 1) latest.to = Math.max(latest.to, to);
    else {
      const span = { address, verdict, message, from, to };
      this.#latest.set(id, span);
      this.#spans.get(policy)!.push(span);
    }
  }
}
