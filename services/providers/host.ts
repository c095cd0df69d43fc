import { join } from "node:path";
import { canonicalJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import type { Attributes } from "../../model/value.ts";
import type { Config } from "../config.ts";
import { hostSettings, type Limits } from "./area.ts";
import { type Binary, findBinary } from "./binaries.ts";
import type { CustomProvider } from "./custom-definition.ts";
import type { Plugin } from "./plugin.ts";
import { startProcess } from "./plugin-process.ts";
import type { Provider } from "./provider.ts";

/** What this machine gives providers to run with. */
export interface Host {
  pluginDirs: string[];
  schemaFolder: string;
  env: NodeJS.ProcessEnv;
  limits: Limits;
}

export function hostOf(config: Config, dataFolder: string, env: NodeJS.ProcessEnv): Host {
  const { pluginDirs, providerLimits: limits } = config.get(hostSettings);
  return {
    pluginDirs: pluginDirs.map((dir) => config.path(dir)),
    schemaFolder: join(dataFolder, "schemas"),
    env,
    limits,
  };
}

/** A provider with its settings, as a user gives them. */
export interface ProviderSpec {
  source: string | CustomProvider;
  version?: string | undefined;
  settings: Attributes;
  /** Set if nobody gave the settings. Guessing could reach the wrong account, so a provider that has any fails with it. */
  refusal?: string | undefined;
}

export interface Launcher {
  /** Equal for providers that can stand in for each other. */
  key: string;
  start(): Promise<Provider>;
}

const customIds = new WeakMap<CustomProvider, string>();

/** Throws if the provider is not on this machine. */
export function launcherFor(host: Host, { source, version, settings, refusal }: ProviderSpec): Launcher {
  const given = canonicalJson(refusal ?? settings);
  if (typeof source !== "string") {
    if (refusal && Object.keys(source.settings ?? {}).length > 0) throw new Problem("invalid", refusal);
    if (!customIds.has(source)) customIds.set(source, crypto.randomUUID());
    const start = async (): Promise<Provider> =>
      new (await import("./custom.ts")).Custom(source, settings, host.limits);
    return { key: `${customIds.get(source)} ${given}`, start };
  }
  const binary = findBinary(host.pluginDirs, source, version);
  return { key: `${binary.identity} ${given}`, start: () => startPlugin(host, binary, settings, refusal) };
}

/** With no settings it is left unconfigured, and is good only for its schemas. */
export async function startPlugin(
  host: Host,
  binary: Binary,
  settings?: Attributes,
  refusal?: string,
): Promise<Plugin> {
  const process = startProcess(binary, host.env);
  let plugin: Plugin | undefined;
  try {
    // The gRPC client takes about as long to load as a plugin takes to start.
    const [{ Plugin }] = await Promise.all([import("./plugin.ts"), process.ready]);
    plugin = await Plugin.connect(host, binary, process);
    if (refusal && plugin.schemas.settings.fields.size > 0) throw new Problem("invalid", refusal);
    if (settings) await plugin.configure(settings);
    return plugin;
  } catch (error) {
    await (plugin ? plugin.close() : process.stop());
    throw error;
  }
}
