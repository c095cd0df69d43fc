import { Problem } from "../../model/problem.ts";
import type { Attributes } from "../../model/value.ts";
import { fullSource, nameOf, spellingsOf } from "../providers/binaries.ts";
import { checkCustomProvider } from "../providers/custom.ts";
import { type CustomProvider, customSource, isCustom } from "../providers/custom-definition.ts";
import { type Host, launcherFor, type ProviderSpec } from "../providers/host.ts";
import type { Provider } from "../providers/provider.ts";
import type { Marked } from "./program/evaluate.ts";
import type { ProviderOptions } from "./program/program.ts";
import { Scrubber } from "./scrubber.ts";

/** The providers of one run, by the names that the model gives them, and the secrets that their errors must not show. */
export class Providers {
  readonly #specs = new Map<string, ProviderSpec>();
  readonly #started = new Map<string, Promise<Provider>>();
  readonly scrubber = new Scrubber();

  /** An `eager` one starts each provider as soon as it is added. */
  constructor(
    readonly host: Host,
    private readonly mode: "eager" | "lazy",
  ) {}

  add(source: string | CustomProvider, settings: Marked<Attributes>, { alias, version }: ProviderOptions): string {
    const full =
      typeof source === "string"
        ? fullSource(source)
        : customSource(checkCustomProvider(source, "the custom provider"));
    const name = alias ? `${full}#${alias}` : full;
    if (this.spec(name))
      throw new Problem("invalid", `the provider ${showProvider(name)} is declared twice; give one an alias`);
    this.#specs.set(name, { source, version, settings: settings.value });
    this.scrubber.note(settings);
    if (this.mode === "eager") this.get(name).catch(() => {});
    return name;
  }

  spec(name: string): ProviderSpec | undefined {
    return this.#specs.get(this.#declaredName(name));
  }

  get(given: string): Promise<Provider> {
    const name = this.#declaredName(given);
    if (!this.#started.has(name)) this.#started.set(name, this.#start(name));
    return this.#started.get(name)!;
  }

  async close(): Promise<void> {
    await Promise.all(
      Array.from(this.#started.values(), async (starting) => (await starting.catch(() => undefined))?.close()),
    );
  }

  /** A state that OpenTofu wrote names the same provider under its own registry. */
  #declaredName(name: string): string {
    if (this.#specs.has(name)) return name;
    const [source, ...alias] = name.split("#");
    return (
      spellingsOf(source!)
        .map((spelling) => [spelling, ...alias].join("#"))
        .find((each) => this.#specs.has(each)) ?? name
    );
  }

  async #start(name: string): Promise<Provider> {
    try {
      return await launcherFor(this.host, this.#specs.get(name) ?? undeclared(name)).start();
    } catch (error) {
      throw error instanceof Problem
        ? new ProviderFailure(error.kind, `the provider ${showProvider(name)}: ${error.message}`)
        : error;
    }
  }
}

/** Only a plugin that has no settings can be left out of a program. */
function undeclared(name: string): ProviderSpec {
  const refusal = "the stack still has resources of it, so the program must declare it";
  if (isCustom(name)) throw new Problem("invalid", refusal);
  return { source: name.split("#")[0]!, settings: {}, refusal };
}

/** It is no one resource's fault. */
export class ProviderFailure extends Problem {}

function showProvider(name: string): string {
  return nameOf(name).replace("#", ".");
}
