import { Problem } from "../../model/problem.ts";
import type { Attributes } from "../../model/value.ts";
import type { Core } from "../core.ts";
import { providersOfProgram } from "../engine/stack-program.ts";
import { hostSettings, type ProviderSettings, versionSettings } from "./area.ts";
import { nameOf, spellingsOf } from "./binaries.ts";
import { type CustomProvider, isCustom } from "./custom-definition.ts";
import type { ProviderSpec } from "./host.ts";

/** Finds a provider by the name that a state gives it: `SOURCE` or `SOURCE#ALIAS`, and the module that configures it. */
export type SpecFinder = (provider: string, module: string | undefined) => Promise<ProviderSpec>;

/** Settings in the configuration come before those of the stack's program. */
export function specFinder(core: Core, stack: string, all: ProviderSettings): SpecFinder {
  let declared: ReturnType<typeof providersOfProgram> | undefined;
  return async (provider, module) => {
    const [source, alias] = provider.split("#") as [string, string?];
    const keyFor = (name: string): string => [module, name, alias].filter(Boolean).join(".");
    const settings = entryFor(all, source, keyFor);
    if (settings === undefined && !module) {
      declared ??= providersOfProgram(core, stack);
      const spec = (await declared)?.spec(provider);
      if (spec) return spec;
    }
    const key = keyFor(nameOf(source));
    const refusal = `there are no settings for the provider ${key}; add "${key}" under drift.providers`;
    return {
      source: isCustom(source) ? await findCustom(core, nameOf(source)) : source,
      version: entryFor(core.config.stack(stack, versionSettings).providerVersions ?? {}, source),
      settings: (settings ?? {}) as Attributes,
      refusal: settings === undefined ? refusal : undefined,
    };
  };
}

/** The entry that names most of the source wins. */
function entryFor<T>(
  entries: Record<string, T>,
  source: string,
  keyFor: (name: string) => string = String,
): T | undefined {
  const spellings = spellingsOf(source);
  const names = [...spellings, spellings[0]!.replace(/^[^/]+\//, ""), nameOf(spellings[0]!)];
  const key = names.map(keyFor).find((name) => Object.hasOwn(entries, name));
  return key === undefined ? undefined : entries[key];
}

async function findCustom(core: Core, name: string): Promise<CustomProvider> {
  const [{ loadModule }, { checkCustomProvider }] = await Promise.all([
    import("./load-module.ts"),
    import("./custom.ts"),
  ]);
  for (const file of core.config.get(hostSettings).customProviders) {
    const definition = checkCustomProvider(await loadModule(core.config.path(file)), file);
    if (definition.name === name) return definition;
  }
  throw new Problem("not-found", `there is no custom provider ${name} in customProviders`);
}
