import { stringifyJson } from "../../model/json.ts";
import { about, Problem } from "../../model/problem.ts";
import { type Attributes, isObject, type Value } from "../../model/value.ts";
import type { Binary } from "./binaries.ts";
import { decodeValue, encodeValue } from "./codec.ts";
import { coerceBlock } from "./coerce.ts";
import { Connection, errorIn, readPath, type WireReply, type WireState } from "./connection.ts";
import type { Host } from "./host.ts";
import { decodeMessage, type MethodName } from "./messages.ts";
import type { PluginProcess } from "./plugin-process.ts";
import { PluginSchemas } from "./plugin-schemas.ts";
import { propose } from "./propose.ts";
import {
  type Applied,
  type Instance,
  type Planned,
  type Provider,
  ProviderError,
  type ResourceMode,
  schemaOf,
} from "./provider.ts";
import { type Block, type Schema, withEmptyBlocks } from "./schema.ts";
import { cacheSchema, readCachedSchema } from "./schema-cache.ts";
import { Throttle } from "./throttle.ts";

/** The release whose behaviour providers should assume. */
const TERRAFORM_VERSION = "1.11.0";
const SET_UP_SECONDS = 120;

/** A Terraform provider in its own process. */
export class Plugin implements Provider {
  readonly #throttle: Throttle;

  private constructor(
    private readonly host: Host,
    private readonly process: PluginProcess,
    private readonly connection: Connection,
    readonly schemas: PluginSchemas,
  ) {
    this.#throttle = new Throttle(host.limits.parallelCalls);
  }

  /** Connects and loads the schema. It has yet to be configured. */
  static async connect(host: Host, binary: Binary, process: PluginProcess): Promise<Plugin> {
    const [{ protocol, socket }, cached] = await Promise.all([
      process.ready,
      readCachedSchema(host.schemaFolder, binary),
    ]);
    const connection = new Connection(protocol, socket);
    let schemas = cached && new PluginSchemas(protocol, cached);
    if (!schemas?.callIsOptional) {
      const reply = await connection.bytes("schema", {}, SET_UP_SECONDS);
      check(decodeMessage(protocol, "SchemaReply", reply));
      if (!cached) await cacheSchema(host.schemaFolder, binary, reply);
      schemas = new PluginSchemas(protocol, reply);
    }
    return new Plugin(host, process, connection, schemas);
  }

  get alive(): boolean {
    return this.process.alive;
  }

  /** Only once: a second configuration would apply to the calls under way too. */
  async configure(settings: Attributes): Promise<void> {
    const block = this.schemas.settings;
    const config = wire(
      block,
      about("its settings", () => coerceBlock(block, settings)),
    );
    await this.#ask("configure", { version: TERRAFORM_VERSION, config });
  }

  async upgrade(type: string, stored: Attributes): Promise<Instance> {
    const schema = this.#schema(type);
    const version = Number(stored.schema_version ?? 0);
    // The older SDK would accept it, and misread it.
    if (version > schema.version) throw new Problem("invalid", "it was written by a newer version of its provider");
    const flat = Object.entries(isObject(stored.attributes_flat) ? stored.attributes_flat : {});
    const raw = stored.attributes
      ? { json: Buffer.from(stringifyJson(stored.attributes)) }
      : { flat: flat.map(([key, value]) => ({ key, value: String(value) })) };
    const { attributes } = present(instanceIn(schema, await this.#ask("upgrade", { type, version, raw })));
    return { attributes, private: typeof stored.private === "string" ? stored.private : undefined };
  }

  async read(type: string, current: Instance): Promise<Instance | undefined> {
    const schema = this.#schema(type);
    const request = { type, state: wire(schema, current.attributes), private: notesOf(current) };
    return instanceIn(schema, await this.#ask("read", request));
  }

  async import(type: string, id: string): Promise<Instance | undefined> {
    const found = (await this.#ask("import", { type, id })).found.find((each) => each.type === type);
    // An import gives a stub even for an id that does not exist.
    const stub = found && instanceIn(this.#schema(type), found);
    return stub && this.read(type, stub);
  }

  async readData(type: string, config: Attributes): Promise<Attributes> {
    const schema = schemaOf(this.schemas, "data", type);
    return present(instanceIn(schema, await this.#ask("readData", { type, config: wire(schema, config) }))).attributes;
  }

  async validate(mode: ResourceMode, type: string, config: Attributes): Promise<void> {
    const request = { type, config: wire(schemaOf(this.schemas, mode, type), config), abilities: { writeOnly: true } };
    await this.#ask(mode === "data" ? "validateData" : "validate", request);
  }

  async plan(type: string, prior: Instance | undefined, config: Attributes): Promise<Planned> {
    const schema = this.#schema(type);
    const reply = await this.#ask("plan", {
      type,
      prior: wire(schema, prior?.attributes),
      next: wire(schema, propose(schema, prior?.attributes, config)),
      config: wire(schema, config),
      private: notesOf(prior),
    });
    return { ...present(instanceIn(schema, reply)), replaces: reply.replaces.map(readPath) };
  }

  async apply(
    type: string,
    prior: Instance | undefined,
    change?: { planned: Instance; config: Attributes },
  ): Promise<Applied> {
    const schema = this.#schema(type);
    const request = {
      type,
      prior: wire(schema, prior?.attributes),
      next: wire(schema, change?.planned.attributes),
      config: wire(schema, change?.config),
      private: notesOf(change?.planned ?? prior),
    };
    const reply = await this.#throttle.once(() =>
      this.connection.call("apply", request, this.host.limits.applyMinutes * 60),
    );
    return { instance: instanceIn(schema, reply), error: errorIn(reply) };
  }

  close(): Promise<void> {
    this.connection.close();
    return this.process.stop();
  }

  #schema(type: string): Schema {
    return schemaOf(this.schemas, "managed", type);
  }

  /** Diagnostics come first: after a refusal, one SDK returns no state and the other the old one. */
  #ask(method: MethodName, request: object): Promise<WireReply> {
    return this.#throttle.retrying(async () =>
      check(await this.connection.call(method, request, this.host.limits.readSeconds)),
    );
  }
}

function check(reply: WireReply): WireReply {
  const error = errorIn(reply);
  if (error) throw error;
  return reply;
}

function wire(block: Block, value: Value | undefined): { msgpack: Uint8Array } {
  return { msgpack: encodeValue(block.type, value ?? null) };
}

function notesOf(instance: Instance | undefined): Buffer {
  return Buffer.from(instance?.private ?? "", "base64");
}

function instanceIn(schema: Schema, reply: WireState): Instance | undefined {
  const value = reply.state?.msgpack.length ? decodeValue(schema.type, reply.state.msgpack) : null;
  if (!isObject(value)) return undefined;
  return {
    attributes: withEmptyBlocks(schema, value),
    private: Buffer.from(reply.private).toString("base64") || undefined,
  };
}

function present(instance: Instance | undefined): Instance {
  if (!instance) throw new ProviderError("the provider answered with no value and no error");
  return instance;
}
