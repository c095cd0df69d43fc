import * as z from "zod";
import { parseJson, stringifyJson } from "../../model/json.ts";
import { about, Problem } from "../../model/problem.ts";
import { type Attributes, equal, isObject, member, UNKNOWN, Unknown, type Value } from "../../model/value.ts";
import { validate } from "../validate.ts";
import type { Limits } from "./area.ts";
import { coerceBlock, coerceValue } from "./coerce.ts";
import type { CustomContext, CustomField, CustomFields, CustomProvider, CustomResource } from "./custom-definition.ts";
import { withDeadline } from "./deadline.ts";
import {
  type Applied,
  type Instance,
  NoAnswer,
  type Planned,
  type Provider,
  ProviderError,
  type ResourceMode,
  type Schemas,
  schemaOf,
} from "./provider.ts";
import { blockOf, type Field, mapFields, type Schema } from "./schema.ts";
import { Throttle } from "./throttle.ts";

const typeShape: z.ZodType = z.lazy(() =>
  z.union(
    [
      z.enum(["string", "number", "bool"]),
      z.tuple([z.enum(["list", "set", "map"]), typeShape]),
      z.tuple([z.literal("object"), z.record(z.string(), typeShape)]),
    ],
    'expected "string", "number", "bool", ["list" | "set" | "map", TYPE] or ["object", {NAME: TYPE}]',
  ),
);
const fieldsShape = z.record(z.string().regex(/^[a-zA-Z][\w-]*$/), z.object({ type: typeShape }));
const definitionShape = z.object({
  name: z.string().regex(/^[a-z][a-z\d-]*$/),
  settings: fieldsShape.optional(),
  resources: z.record(
    z.string().regex(/^[a-zA-Z][\w-]*$/),
    z.object({ schema: fieldsShape, read: z.function(), create: z.function(), delete: z.function() }),
  ),
});

export function checkCustomProvider(definition: unknown, subject: string): CustomProvider {
  validate(definitionShape, definition, subject);
  return definition as CustomProvider;
}

/** A custom provider, behind the interface of a plugin. */
export class Custom implements Provider {
  readonly alive = true;
  readonly schemas: Schemas;
  readonly #settings: Attributes;
  readonly #throttle: Throttle;

  constructor(
    private readonly definition: CustomProvider,
    settings: Attributes,
    private readonly limits: Limits,
  ) {
    const { settings: fields = {}, resources } = checkCustomProvider(definition, "the custom provider");
    const id: CustomField = { type: "string", computed: true };
    const types = new Map(Object.entries(resources).map(([type, { schema }]) => [type, schemaFrom({ id, ...schema })]));
    this.schemas = {
      settings: schemaFrom(fields),
      types: (mode) => (mode === "managed" ? types.keys() : []),
      find: (mode, type) => (mode === "managed" ? types.get(type) : undefined),
    };
    this.#settings = about("its settings", () =>
      withDefaults(fields, checkConstraints(fields, coerceBlock(this.schemas.settings, settings))),
    );
    this.#throttle = new Throttle(limits.parallelCalls);
  }

  async upgrade(type: string, stored: Attributes): Promise<Instance> {
    return this.#merge(type, {}, stored.attributes);
  }

  async read(type: string, { attributes }: Instance): Promise<Instance | undefined> {
    const read = (context: CustomContext): unknown => this.#resource(type).read(plain(attributes), context);
    const found = await this.#throttle.retrying(() => this.#call(this.limits.readSeconds, read));
    if (found === null) return undefined;
    // A forgotten `return` must not read as a deletion, nor as no change.
    if (typeof found !== "object")
      throw new ProviderError("`read` must return an object, or null if it does not exist");
    return this.#merge(type, attributes, found);
  }

  import(type: string, id: string): Promise<Instance | undefined> {
    return this.read(type, this.#merge(type, {}, { id }));
  }

  async readData(type: string): Promise<Attributes> {
    throw new Problem("invalid", `a custom provider has no data sources, so no ${type}`);
  }

  async validate(_mode: ResourceMode, type: string, config: Attributes): Promise<void> {
    checkConstraints(this.#resource(type).schema, config);
  }

  async plan(type: string, prior: Instance | undefined, config: Attributes): Promise<Planned> {
    const { schema: fields, update } = this.#resource(type);
    const schema = this.#schema(type);
    const wanted = withDefaults(fields, config);
    const attributes = mapFields(
      schema,
      ({ computed }, name) => wanted[name] ?? (computed ? (prior ? prior.attributes[name]! : UNKNOWN) : null),
    );
    const replacing = [...schema.fields.keys()].filter((name) => !update || name === "id" || fields[name]?.replaces);
    return { attributes, replaces: replacing.map((name) => [name]) };
  }

  async apply(type: string, prior: Instance | undefined, change?: { planned: Instance }): Promise<Applied> {
    const resource = this.#resource(type);
    const wanted = change && mapFields(this.#schema(type), (_, name) => known(change.planned.attributes[name]!));
    const act = (context: CustomContext): unknown => {
      if (!wanted) return resource.delete(plain(prior!.attributes), context);
      if (!prior) return resource.create(plain(wanted), context);
      return resource.update!(plain(wanted), { ...context, current: plain(prior.attributes) });
    };
    let answer: unknown;
    try {
      answer = await this.#throttle.once(() => this.#call(this.limits.applyMinutes * 60, act));
    } catch (error) {
      if (error instanceof ProviderError) return { instance: prior, error };
      throw error;
    }
    const instance = wanted && this.#merge(type, wanted, answer);
    if (instance && !instance.attributes.id) throw new NoAnswer("`create` returned no id");
    return { instance };
  }

  async close(): Promise<void> {}

  #schema(type: string): Schema {
    return schemaOf(this.schemas, "managed", type);
  }

  #resource(type: string): CustomResource {
    this.#schema(type);
    return this.definition.resources[type]!;
  }

  /** Takes from an answer only what the schema names, so that an API's reply can be returned whole. */
  #merge(type: string, base: Attributes, answer: unknown): Instance {
    const given = parseJson(stringifyJson(answer ?? null) ?? "null");
    const take = ({ type: wanted }: Field, name: string): Value => {
      const value = member(given, name);
      return value === undefined ? (base[name] ?? null) : coerceValue(wanted, value, [name]);
    };
    return { attributes: about("the provider's answer", () => mapFields(this.#schema(type), take)) };
  }

  async #call(seconds: number, call: (context: CustomContext) => unknown): Promise<unknown> {
    const late = new NoAnswer(`the provider did not answer within ${seconds} s`);
    try {
      return await withDeadline(seconds, late, (signal) => call({ settings: plain(this.#settings), signal }));
    } catch (error) {
      throw error === late ? late : describeThrown(error);
    }
  }
}

/** When a connection breaks, the request may have arrived. */
const BROKEN_CONNECTION = /^(?:ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_(?:SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT))$/;

function describeThrown(error: unknown): Problem {
  if (!(error instanceof Error)) return new ProviderError(String(error));
  const { code = "" } = (error.cause ?? error) as NodeJS.ErrnoException;
  if (BROKEN_CONNECTION.test(code)) return new NoAnswer(`the provider's connection broke (${code})`);
  return new ProviderError(error.cause instanceof Error ? `${error.message}: ${error.cause.message}` : error.message);
}

function schemaFrom(fields: CustomFields): Schema {
  const list = Object.entries(fields).map(
    ([name, { type, required, optional, computed, sensitive, description }]): [string, Field] => {
      return [
        name,
        { type, required, computed, sensitive, description, optional: optional ?? (!required && !computed) },
      ];
    },
  );
  return { version: 0, ...blockOf(list) };
}

function withDefaults(fields: CustomFields, config: Attributes): Attributes {
  const defaults = Object.entries(fields).filter(
    ([name, field]) => field.default !== undefined && config[name] === null,
  );
  return {
    ...config,
    ...Object.fromEntries(defaults.map(([name, f]) => [name, coerceValue(f.type, f.default as Value, [name])])),
  };
}

function checkConstraints(fields: CustomFields, config: Attributes): Attributes {
  for (const [name, field] of Object.entries(fields)) {
    const value = known(config[name]!);
    const broken = value === null ? undefined : brokenConstraint(field, value);
    if (broken) throw new Problem("invalid", `${name}: ${broken}`);
  }
  return config;
}

function brokenConstraint({ oneOf, pattern, min, max }: CustomField, value: Value): string | undefined {
  if (oneOf && !oneOf.some((allowed) => equal(allowed, value))) return `it must be one of ${oneOf.join(", ")}`;
  if (pattern && typeof value === "string" && value.search(pattern) < 0) return `it must match ${pattern}`;
  const hasLength = typeof value === "string" || Array.isArray(value);
  const size = hasLength ? value.length : isObject(value) ? Object.keys(value).length : Number(stringifyJson(value));
  const subject = hasLength || isObject(value) ? "its length" : "it";
  if (min !== undefined && size < min) return `${subject} must be at least ${min}`;
  return max !== undefined && size > max ? `${subject} must be at most ${max}` : undefined;
}

function known(value: Value): Value {
  return value instanceof Unknown ? null : value;
}

/** A copy that the user's code may change. */
function plain(attributes: Attributes): never {
  return JSON.parse(stringifyJson(attributes)) as never;
}
