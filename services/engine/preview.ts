import { about, Problem } from "../../model/problem.ts";
import { cloudIdOf, keyOf } from "../../model/resource.ts";
import type { Attributes, Value } from "../../model/value.ts";
import { isInAnotherAccount } from "../providers/aws-account.ts";
import { holdsUnknown, inferType } from "../providers/coerce.ts";
import { providerModuleOf } from "../providers/module-providers.ts";
import { type ResourceMode, schemaOf } from "../providers/provider.ts";
import type { Change, Doubt, Operation, Preview } from "./change.ts";
import { decide } from "./decide.ts";
import { evaluate, type Scope } from "./program/evaluate.ts";
import type { Declaration, Graph } from "./program/graph.ts";
import { ProviderFailure, type Providers } from "./providers.ts";
import { nameOfObject, type StateFile, type StoredObject } from "./state-file.ts";
import { asWritten, exposed, notesOf } from "./stored.ts";

const MAX_ERRORS = 20;

export interface PreviewRequest {
  operation: Operation;
  graph: Graph;
  state: StateFile;
  providers: Providers;
  doubts: Doubt[];
  refresh: boolean;
  acceptMissing: boolean;
  signal: AbortSignal;
  onProgress(done: number, total: number): void;
}

/** Refreshes and diffs everything, in parallel where dependencies allow. It changes nothing. */
export function preview(request: PreviewRequest): Promise<Preview> {
  return new Previewer(request).run();
}

/** Gives each declared resource's result if it has one, and otherwise its plan. */
export function scopeOf(changes: ReadonlyMap<string, Change>): Scope {
  return (address) => {
    const { schema, result, decision } = changes.get(address) ?? {};
    if (!decision)
      throw new Problem("invalid", `${address} is used inside .apply(…) without being an input; add it with all(…)`);
    return exposed(schema!, (result ?? decision.planned).attributes, decision.marks);
  };
}

export function evaluateOutputs({ outputs }: Graph, scope: Scope): Attributes {
  const entries = Array.from(outputs, ([name, input]): [string, Attributes] => {
    const { value, secrets } = about(`the output ${name}`, () => evaluate(input, scope));
    return [name, { value, type: inferType(value) as Value, ...(secrets.length > 0 && { sensitive: true }) }];
  });
  return Object.fromEntries(entries.filter(([, { value }]) => value !== null));
}

class Previewer {
  readonly #declared = new Map<string, Change>();
  readonly #scope = scopeOf(this.#declared);
  readonly #errors = new Set<string>();
  readonly #doubted: Set<string>;

  constructor(private readonly request: PreviewRequest) {
    this.#doubted = new Set(request.doubts.map(keyOf));
  }

  async run(): Promise<Preview> {
    const { operation, graph, state, onProgress, signal } = this.request;
    const time = Date.now();
    const converges = operation === "preview" || operation === "up";
    const unclaimed = new Map(state.objects);
    const work = new Map<string, Promise<Change | undefined>>();
    for (const declaration of converges ? graph.declarations.values() : []) {
      const stored = this.#claim(declaration, unclaimed);
      const needs = declaration.dependencies.map((address) => work.get(address)!);
      work.set(
        declaration.address,
        this.#attempt(declaration.address, () => this.#plan(declaration, stored, needs)),
      );
    }
    const dropped = [...unclaimed.values()].filter(needsNoProvider);
    for (const [key, stored] of unclaimed)
      if (!needsNoProvider(stored))
        work.set(
          key,
          this.#attempt(key, () => this.#planUndeclared(stored)),
        );

    let done = 0;
    const results = await Promise.all(
      Array.from(work.values(), (each) => each.finally(() => onProgress(++done, work.size))),
    );
    signal.throwIfAborted();
    const changes = results.filter((change) => change !== undefined);
    this.#guard(changes);
    if (!this.request.acceptMissing) await this.#checkAccounts(changes);
    if (this.#errors.size > 0) throw new Problem("invalid", [...this.#errors].slice(0, MAX_ERRORS).join("\n"));
    if (operation === "refresh") return { operation, time, changes, dropped: [], outputs: state.outputs };
    return { operation, time, changes, dropped, outputs: converges ? evaluateOutputs(graph, this.#scope) : {} };
  }

  #claim({ address, type, renamedFrom }: Declaration, unclaimed: Map<string, StoredObject>): StoredObject | undefined {
    const isFree = (old: string): boolean => unclaimed.has(old) && !this.request.graph.declarations.has(old);
    const key = unclaimed.has(address) ? address : renamedFrom.find(isFree);
    const stored = key === undefined ? undefined : unclaimed.get(key);
    if (stored && stored.block.type !== type)
      this.#errors.add(`${address}: it cannot be renamed from ${key}, which has another type`);
    unclaimed.delete(key ?? address);
    return stored;
  }

  async #attempt(subject: string, work: () => Promise<Change | undefined>): Promise<Change | undefined> {
    try {
      return await work();
    } catch (error) {
      if (this.request.signal.aborted) return undefined;
      if (!(error instanceof Problem)) throw error;
      if (this.#errors.size >= MAX_ERRORS) return undefined;
      const { message } = this.request.providers.scrubber.scrub(error);
      this.#errors.add(error instanceof ProviderFailure ? message : `${subject}: ${message}`);
      return undefined;
    }
  }

  async #plan(
    declaration: Declaration,
    stored: StoredObject | undefined,
    needs: Promise<Change | undefined>[],
  ): Promise<Change | undefined> {
    const { providers, signal } = this.request;
    const { address, type, mode, provider } = declaration;
    const change = { ...(await this.#load({ address, type, mode, provider }, stored)), declaration };
    const dependencies = await Promise.all(needs);
    // One that has failed has said why.
    if (dependencies.includes(undefined)) return undefined;
    signal.throwIfAborted();
    const decision = await decide(change, this.#scope, providers.scrubber);
    // A data source is read now, unless it could be read differently once the run has applied what it depends on.
    if (mode === "data" && !holdsUnknown(decision.config) && dependencies.every((other) => other!.action === "no-op")) {
      decision.planned = { attributes: await change.provider.readData(type, decision.config) };
      decision.action = "no-op";
      change.prior = decision.planned;
    }
    this.#declared.set(address, Object.assign(change, { decision, action: decision.action }));
    return change;
  }

  async #planUndeclared(stored: StoredObject): Promise<Change> {
    const { operation, graph } = this.request;
    const module = providerModuleOf(stored);
    // With the program's settings it could read as gone, and be forgotten while it exists.
    if (module)
      throw new Problem(
        "invalid",
        `its provider is configured in ${module}, with settings that the state lacks; declare it with renamedFrom`,
      );
    const change = await this.#load(nameOfObject(stored), stored);
    if (operation === "refresh" || !change.prior) return change;
    const retain = graph.declarations.get(keyOf(change.name))?.retain || notesOf(stored).retain;
    return { ...change, action: retain ? "forget" : "delete" };
  }

  async #load(name: Change["name"], stored: StoredObject | undefined): Promise<Change> {
    const { providers, refresh, signal } = this.request;
    const provider = await providers.get(name.provider);
    const schema = schemaOf(provider.schemas, name.mode as ResourceMode, name.type);
    const change: Change = { name, action: "no-op", provider, schema, stored };
    if (!stored || name.mode === "data") return change;
    providers.scrubber.note(asWritten(stored));
    change.upgraded = await provider.upgrade(name.type, stored.instance);
    signal.throwIfAborted();
    change.refreshed = refresh || this.#doubted.has(keyOf(nameOfObject(stored)));
    change.prior = change.refreshed ? await provider.read(name.type, change.upgraded) : change.upgraded;
    return change;
  }

  /** In another account everything reads as gone, and a stack can be too small for that to look suspect. */
  async #checkAccounts(changes: Change[]): Promise<void> {
    const lost = changes.filter(({ upgraded, prior, importing }) => upgraded && (!prior || importing));
    for (const [provider, { name }] of new Map(lost.map((change) => [change.provider, change]))) {
      const { settings = {} } = this.request.providers.spec(name.provider) ?? {};
      const arns = changes
        .filter((change) => change.provider === provider)
        .map(({ upgraded }) => upgraded?.attributes.arn);
      await this.#attempt(name.address, async () => {
        if (!(await isInAnotherAccount(provider, settings, arns))) return undefined;
        throw new Problem(
          "conflict",
          "it seems gone, but the provider's credentials are for another account. If that is meant, run again with --accept-missing",
        );
      });
    }
  }

  #guard(changes: Change[]): void {
    const identityOf = ({ name, prior }: Change): string | undefined => {
      const id = prior && cloudIdOf(prior);
      return id && `${name.provider} ${name.type} ${id}`;
    };
    const takenOver = new Set(changes.filter(({ importing }) => importing).map(identityOf));
    takenOver.delete(undefined);
    for (const change of changes) {
      // It only leaves one address for another.
      if (change.action === "delete" && takenOver.has(identityOf(change))) change.action = "forget";
      if (change.name.deposed !== undefined || (change.action !== "delete" && change.action !== "replace")) continue;
      if (this.request.graph.declarations.get(change.name.address)?.protect || notesOf(change.stored!).protect) {
        const cause = change.action === "delete" ? "deleted" : `replaced (${change.decision!.reason})`;
        this.#errors.add(
          `${change.name.address}: it is protected, and would be ${cause}; first apply it without \`protect\``,
        );
      }
    }
  }
}

function needsNoProvider({ block }: StoredObject): boolean {
  return block.mode === "data" || block.type === "terraform_data";
}
