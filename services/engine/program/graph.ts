import * as z from "zod";
import { type Path, parsePath } from "../../../model/path.ts";
import { about, Problem } from "../../../model/problem.ts";
import { type Attributes, mapMembers, type Value } from "../../../model/value.ts";
import { coerceBlock, withoutTypes } from "../../providers/coerce.ts";
import { thrownBy } from "../../providers/load-module.ts";
import { type ResourceMode, schemaOf } from "../../providers/provider.ts";
import { sensitivePaths } from "../../providers/schema.ts";
import { formatAddress } from "../../record/terraform/address.ts";
import { validate } from "../../validate.ts";
import type { Providers } from "../providers.ts";
import { inDependencyOrder } from "../topology.ts";
import { capture, evaluate, type Marked } from "./evaluate.ts";
import { inTime } from "./in-time.ts";
import { outputOf, secret } from "./output.ts";
import type { Program, ProviderHandle, ProviderOptions, Stack } from "./program.ts";

const NAME = /^([\p{L}_][\p{L}\p{N}_-]*)(?:\[(0|[1-9]\d{0,14}|"(?:[^"\\\p{Cc}]|\\["\\nrt]|\\u[\da-f]{4})*")\])?$/u;

const dataOptions = z.strictObject({ dependsOn: z.array(z.unknown()).nullish() });
const resourceOptions = dataOptions.extend({
  protect: z.boolean().nullish(),
  retain: z.boolean().nullish(),
  createBeforeDestroy: z.boolean().nullish(),
  ignoreChanges: z.array(z.string()).nullish(),
  renamedFrom: z.union([z.string(), z.array(z.string())]).nullish(),
  import: z.unknown().optional(),
  adopt: z.unknown().optional(),
});
const providerOptions = z.strictObject({
  alias: z
    .string()
    .regex(/^[a-zA-Z_][\w-]*$/)
    .optional(),
  version: z.string().optional(),
});

/** A resource or data source that a program wants. */
export interface Declaration extends Options {
  address: string;
  mode: ResourceMode;
  type: string;
  name: string;
  key: string | number | undefined;
  /** As the model names it: `SOURCE` or `SOURCE#ALIAS`. */
  provider: string;
  inputs: unknown;
  dependencies: string[];
}

interface Options {
  protect: boolean;
  retain: boolean;
  createBeforeDestroy: boolean;
  /** The empty path stands for everything. */
  ignored: Path[];
  renamedFrom: string[];
  /** How to find an object to take over. */
  existing: { by: unknown; required: boolean } | undefined;
}

export interface Graph {
  /** By address. Each comes after those that it depends on. */
  declarations: Map<string, Declaration>;
  outputs: Map<string, unknown>;
  /** Throws if the program has declared something since it returned, so that the graph lacks it. */
  checkComplete(): void;
}

/** Runs a program to its end. Its providers start as it names them. */
export async function buildGraph(program: Program, stack: string, providers: Providers): Promise<Graph> {
  const builder = new Builder(providers);
  try {
    await inTime(providers.host.limits, () =>
      program({
        name: stack,
        provider: ((...args: Parameters<Builder["provider"]>) => builder.provider(...args)) as Stack["provider"],
        output: (name, value) => builder.output(name, value),
      }),
    );
  } catch (error) {
    throw providers.scrubber.scrub(error instanceof Problem ? error : thrownBy("the program", error));
  }
  return builder.finish();
}

class Builder {
  readonly #declarations = new Map<string, Declaration>();
  readonly #outputs = new Map<string, unknown>();
  readonly #outputUses = new Set<string>();
  /** A state gives all the keys of one name the same provider. */
  readonly #providerByName = new Map<string, string>();
  #lookups = 0;
  #finished = false;
  #late: string | undefined;

  constructor(private readonly providers: Providers) {}

  provider(source: Parameters<Providers["add"]>[0], settings?: unknown, options: ProviderOptions = {}): ProviderHandle {
    const constant = about("a provider's settings", () => constantOf(settings ?? {}));
    const provider = this.providers.add(source, constant, validate(providerOptions, options, "a provider's options"));
    return {
      resource: (type, name, inputs, options) =>
        this.#declare(provider, { mode: "managed", type, name }, inputs, options),
      data: (type, name, inputs, options) => this.#declare(provider, { mode: "data", type, name }, inputs, options),
      lookup: (type, inputs) => this.#lookUp(provider, type, inputs),
    };
  }

  output(name: string, value: unknown): void {
    if (!/^[\p{L}_][\p{L}\p{N}_-]*$/u.test(name)) throw new Problem("invalid", `"${name}" cannot name an output`);
    if (this.#outputs.has(name)) throw new Problem("invalid", `the output ${name} is declared twice`);
    this.#outputs.set(
      name,
      about(`the output ${name}`, () => capture(value, this.#outputUses)),
    );
  }

  finish(): Graph {
    this.#finished = true;
    // What it would go on to declare would be taken for removed, and deleted.
    if (this.#lookups > 0)
      throw new Problem("invalid", "the program returned before a lookup had finished; an `await` is missing");
    const all = this.#declarations;
    const users = [...all.values(), { address: "an output", dependencies: [...this.#outputUses] }];
    for (const { address, dependencies } of users) {
      const missing = dependencies.find((other) => !all.has(other));
      if (missing) throw new Problem("invalid", `${address} refers to ${missing}, which is not declared`);
    }
    const order = inDependencyOrder(all.keys(), (address) => all.get(address)!.dependencies, String);
    return {
      declarations: new Map(order.map((address) => [address, all.get(address)!])),
      outputs: this.#outputs,
      checkComplete: () => {
        if (this.#late)
          throw new Problem("invalid", `${this.#late} is declared inside .apply(…), or after the program returned`);
      },
    };
  }

  #declare(
    provider: string,
    named: Pick<Declaration, "mode" | "type" | "name">,
    inputs: unknown,
    given: unknown,
  ): unknown {
    const parts = { ...named, ...parseName(named.name) };
    const address = formatAddress(parts);
    const block = formatAddress({ ...parts, key: undefined });
    const output = outputOf({ kind: "reference", address, path: [] });
    // Throwing here could be in a task that nobody awaits, which would end a server.
    if (this.#finished) {
      this.#late ??= address;
      return output;
    }
    about(address, () => {
      if (this.#declarations.has(address)) throw new Problem("invalid", "it is declared twice");
      if ((this.#providerByName.get(block) ?? provider) !== provider)
        throw new Problem("invalid", `every key of ${block} needs the same provider`);
      const uses = new Set<string>();
      const captured = capture(inputs ?? {}, uses);
      const options = readOptions(parts, given ?? {}, uses);
      this.#declarations.set(address, {
        ...parts,
        address,
        provider,
        inputs: captured,
        ...options,
        dependencies: [...uses],
      });
      this.#providerByName.set(block, provider);
    });
    return output;
  }

  async #lookUp(name: string, type: string, inputs: unknown): Promise<Attributes> {
    this.#lookups++;
    try {
      const given = constantOf(inputs ?? {});
      this.providers.scrubber.note(given);
      const provider = await this.providers.get(name);
      const schema = schemaOf(provider.schemas, "data", type);
      const config = coerceBlock(schema, given.value);
      await provider.validate("data", type, config);
      const found = withoutTypes(schema.type, await provider.readData(type, config)) as Attributes;
      const hidden = new Set([...sensitivePaths(schema, found), ...given.secrets].map(([attribute]) => attribute));
      return mapMembers(found, (value, attribute) =>
        hidden.has(attribute) ? (secret<unknown>(value) as unknown as Value) : value,
      );
    } catch (error) {
      throw error instanceof Problem ? new Problem(error.kind, `the lookup of ${type}: ${error.message}`) : error;
    } finally {
      this.#lookups--;
    }
  }
}

function parseName(text: string): Pick<Declaration, "name" | "key"> {
  const [, name, key] = (typeof text === "string" && NAME.exec(text)) || [];
  if (!name)
    throw new Problem(
      "invalid",
      `${JSON.stringify(text)} cannot name a resource; write one like web, web[0] or web["a"]`,
    );
  return { name, key: key === undefined ? undefined : JSON.parse(key) };
}

function readOptions({ mode, type }: Pick<Declaration, "mode" | "type">, given: unknown, uses: Set<string>): Options {
  const options: z.output<typeof resourceOptions> = validate(
    mode === "data" ? dataOptions : resourceOptions,
    given,
    "its options",
  );
  for (const other of options.dependsOn ?? []) {
    const found = new Set<string>(typeof other === "string" ? [other] : []);
    if (capture(other, found) !== null && found.size === 0)
      throw new Problem("invalid", "dependsOn takes resources, or their addresses");
    for (const address of found) uses.add(address);
  }
  const [id, adopt] = [capture(options.import, uses), capture(options.adopt, uses)];
  if (id !== null && adopt !== null) throw new Problem("invalid", "give import or adopt, not both");
  return {
    protect: options.protect ?? false,
    retain: options.retain ?? false,
    createBeforeDestroy: options.createBeforeDestroy ?? false,
    ignored: (options.ignoreChanges ?? []).map((path) => (path === "*" ? [] : parsePath(path))),
    renamedFrom: [options.renamedFrom ?? []]
      .flat()
      .map((old) => (NAME.test(old) ? formatAddress({ mode, type, ...parseName(old) }) : old)),
    existing: (id ?? adopt) === null ? undefined : { by: id ?? adopt, required: id !== null },
  };
}

function constantOf(input: unknown): Marked<Attributes> {
  return evaluate(capture(input, new Set()), (address) => {
    throw new Problem("invalid", `it is needed before anything is applied, so it cannot depend on ${address}`);
  }) as Marked<Attributes>;
}
