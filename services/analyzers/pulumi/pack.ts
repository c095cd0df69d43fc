// Runs a policy pack as Pulumi does: as a gRPC server, in a process of its own.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type ServiceError, status } from "@grpc/grpc-js";
import { canonicalJson } from "../../../model/json.ts";
import { Problem } from "../../../model/problem.ts";
import { type Attributes, isObject, mapMembers, member } from "../../../model/value.ts";
import type { AnalyzedPolicy } from "../../../replay/analyzers/analysis.ts";
import type { Analyzer, Entry, Finding, Scene } from "../../../replay/analyzers/analyzer.ts";
import { errorsOf } from "../../../replay/analyzers/feeder.ts";
import { SEVERITIES } from "../../../replay/policy.ts";
import { packagePath } from "../../package-root.ts";
import { parseYaml } from "../../yaml.ts";
import { Child } from "../child.ts";
import { linesOf } from "../lines.ts";
import type { PackSource } from "../sources.ts";
import { configurePolicies } from "./settings.ts";
import { AnalyzerClient, type Diagnostic, ENFORCEMENT_LEVELS, encode, STACK_POLICY, toStruct } from "./wire.ts";

const CANNOT_RUN = /^can't run policy .* value at \.(.*) can't be known during preview$/s;

export async function startPack(source: PackSource): Promise<Analyzer> {
  const { folder, timeoutSeconds } = source;
  await checkRuntime(folder);
  const command = [process.execPath, packagePath("dist/pulumi-pack.js")];
  const child = new Child({ name: `the policy pack ${source.name}`, command, cwd: folder, timeoutSeconds });
  let client: AnalyzerClient | undefined;
  const close = (): void => {
    client?.close();
    child.stop();
  };
  try {
    client = new AnalyzerClient(await child.inTime(portOf(child)));
    return { ...(await new Pack(source, child, client).open()), close };
  } catch (error) {
    close();
    throw error;
  }
}

class Pack {
  #name = "";
  readonly #encoded = new WeakMap<Entry, { provider: string; bytes: Buffer }>();

  constructor(
    private readonly source: PackSource,
    private readonly child: Child,
    private readonly client: AnalyzerClient,
  ) {}

  async open(): Promise<Omit<Analyzer, "close">> {
    const info = await this.#call("GetAnalyzerInfo", {});
    this.#name = info.name;
    const configs = configurePolicies(info.name, info, this.source.config);
    await this.#call("Configure", { policies: configs });
    const levelOf = (name: string): string => ENFORCEMENT_LEVELS[configs[name]!.level]!;
    const enabled = info.policies.filter(({ name }) => levelOf(name) !== "disabled");
    if (enabled.length === 0)
      throw new Problem("invalid", `the policy pack ${info.name} has no policy that is enabled`);
    const policies = enabled.map(
      ({ name, description, severity }): AnalyzedPolicy => ({
        name: `${info.name}/${name}`,
        kind: "pulumi",
        hash: this.source.hash,
        description,
        severity: SEVERITIES[severity - 1] ?? "medium",
        level: levelOf(name) === "advisory" ? "advisory" : "mandatory",
      }),
    );
    const named = (isStack: boolean): string[] =>
      policies.filter((_, index) => (enabled[index]!.type === STACK_POLICY) === isStack).map(({ name }) => name);
    const [ofResources, ofStacks] = [named(false), named(true)];
    return {
      policies,
      parts: ["items"],
      matches: (_, resource) => isLive({ resource }),
      resources: {
        policies: ofResources,
        subject: (entry, scene) => describe(entry, "inputs", scene),
        check: async (subjects) => {
          const results: Finding[][] = [];
          for (const subject of subjects)
            results.push(await this.#analyze("Analyze", onWire(subject as Attributes), ofResources));
          return results;
        },
      },
      stack: {
        policies: ofStacks,
        check: async (scene) => {
          if (!scene.changed || ofStacks.length === 0) return undefined;
          const resources = [...scene.entries.values()].filter(isLive).map((entry) => this.#encode(entry, scene));
          return resources.length === 0 ? [] : this.#analyze("AnalyzeStack", { resources }, ofStacks);
        },
      },
    };
  }

  #encode(entry: Entry, scene: Scene): Buffer {
    const described = describe(entry, "outputs", scene);
    const provider = canonicalJson(described.provider ?? null);
    if (this.#encoded.get(entry)?.provider !== provider) {
      this.#encoded.set(entry, { provider, bytes: encode("Resource", onWire(described)) });
    }
    return this.#encoded.get(entry)!.bytes;
  }

  /** A validator that throws ends the call, so the others' verdicts are lost with its own. */
  async #analyze(method: "Analyze" | "AnalyzeStack", request: object, policies: string[]): Promise<Finding[]> {
    try {
      const { diagnostics } = await this.#call(method, request);
      const findings = diagnostics.map((diagnostic) => this.#finding(diagnostic));
      return findings.filter(({ policy }) => policies.includes(policy));
    } catch (error) {
      if (error instanceof Problem) throw error;
      return errorsOf(policies, {
        message: (error as ServiceError).details.split("\n").slice(0, 3).join(" ").replace(/\s+/g, " "),
      });
    }
  }

  #finding({ policy: name, description, message, urn }: Diagnostic): Finding {
    const [policy, hidden] = [`${this.#name}/${name}`, CANNOT_RUN.exec(message)?.[1]];
    if (hidden) return { policy, address: urn, verdict: "unknown", message: `${hidden} is secret, or not known yet` };
    // The package puts the policy's description before each message.
    const own = message.startsWith(`${description}\n`) ? message.slice(description.length + 1) : message;
    return { policy, address: urn, verdict: "fail", message: own };
  }

  #call: AnalyzerClient["call"] = (method, request) => {
    const reply = this.client.call(method, request).catch((error: ServiceError) => {
      if (error.code === status.UNKNOWN) throw error;
      this.child.stop();
      return this.child.explainEnd();
    });
    return this.child.answer(reply);
  };
}

function isLive({ resource }: Pick<Entry, "resource">): boolean {
  return resource.address.startsWith("urn:pulumi:") && resource.deposed === undefined;
}

/** Resource validators see a resource's inputs, and stack validators its outputs. A preview has only one mix of both. */
function describe({ resource, item }: Entry, side: "inputs" | "outputs", scene: Scene): Attributes {
  const { address: urn, type, dependencies, attributes } = resource;
  const {
    protect = false,
    ignoreChanges = [],
    additionalSecretOutputs = [],
    aliases = [],
    customTimeouts = {},
    parent = "",
  } = item ?? {};
  const provider = scene.entries.get(String(item?.provider).replace(/::[^:]*$/, ""));
  return {
    urn,
    type,
    name: urn.split("::").slice(3).join("::"),
    properties: item ? (item[side] ?? {}) : attributes,
    options: { protect, ignoreChanges, additionalSecretOutputs, aliases, customTimeouts, parent },
    provider: provider && resource.mode !== "provider" ? describe(provider, "inputs", scene) : null,
    ...(side === "outputs" && { parent, dependencies, propertyDependencies: item?.propertyDependencies ?? {} }),
  };
}

function onWire({ properties, provider, propertyDependencies, ...rest }: Attributes): object {
  return {
    ...rest,
    properties: toStruct(properties as Attributes),
    provider: isObject(provider) ? onWire(provider) : undefined,
    propertyDependencies: isObject(propertyDependencies)
      ? mapMembers(propertyDependencies, (urns) => ({ urns }))
      : undefined,
  };
}

async function checkRuntime(folder: string): Promise<void> {
  const file = join(folder, "PulumiPolicy.yaml");
  const runtime = member((await parseYaml(readFileSync(file, "utf8"), file)) as Attributes, "runtime");
  if ((member(runtime, "name") ?? runtime) !== "nodejs")
    throw new Problem("invalid", `${file}: only the nodejs runtime can be run`);
}

/** The pack prints its port. Whatever else it prints is read and dropped, so that it never blocks. */
function portOf(child: Child): Promise<number> {
  return new Promise((resolve, reject) => {
    const read = async (): Promise<never> => {
      for await (const line of linesOf(child.stdout)) if (/^\d+$/.test(line.trim())) resolve(Number(line));
      return child.explainEnd();
    };
    read().catch(reject);
  });
}
