import { decodeMessage, type Protocol } from "./messages.ts";
import type { ResourceMode, Schemas } from "./provider.ts";
import { type Block, blockOf, type Field, type Nested, type Nesting, type Schema, typeOfNested } from "./schema.ts";

interface WireAttribute extends Omit<Field, "type" | "nested"> {
  name: string;
  type: string;
  nested?: { attributes: WireAttribute[]; nesting: number } | null;
}

interface WireBlock {
  attributes: WireAttribute[];
  blocks?: { name: string; block: WireBlock | null; nesting: number; min: number; max: number }[];
}

type Reply = Record<ResourceMode, { name: string; schema: Uint8Array }[]> & {
  settings: Uint8Array;
  abilities: { schemaIsOptional: boolean } | null;
};

const NESTINGS: Nesting[] = ["single", "list", "set", "map", "group"];

/** A plugin's answer to the schema call. Each type is decoded when it is first asked for. */
export class PluginSchemas implements Schemas {
  readonly settings: Block;
  /** Whether the plugin works without having been asked for its schema. */
  readonly callIsOptional: boolean;
  readonly #encoded: Record<ResourceMode, Map<string, Uint8Array>>;
  readonly #decoded = new Map<Uint8Array, Schema>();

  constructor(
    private readonly protocol: Protocol,
    bytes: Uint8Array,
  ) {
    const reply = decodeMessage<Reply>(protocol, "SchemaReply", bytes);
    const byName = (mode: ResourceMode): Map<string, Uint8Array> =>
      new Map(reply[mode].map(({ name, schema }) => [name, schema]));
    this.#encoded = { managed: byName("managed"), data: byName("data") };
    this.settings = this.#decode(reply.settings);
    this.callIsOptional = reply.abilities?.schemaIsOptional ?? false;
  }

  types(mode: ResourceMode): Iterable<string> {
    return this.#encoded[mode].keys();
  }

  find(mode: ResourceMode, type: string): Schema | undefined {
    const bytes = this.#encoded[mode].get(type);
    if (bytes && !this.#decoded.has(bytes)) this.#decoded.set(bytes, this.#decode(bytes));
    return bytes && this.#decoded.get(bytes);
  }

  #decode(bytes: Uint8Array): Schema {
    const { version, block } = decodeMessage<{ version: number; block: WireBlock | null }>(
      this.protocol,
      "Schema",
      bytes,
    );
    return { version, ...readBlock(block) };
  }
}

function readBlock(wire: WireBlock | null): Block {
  const blocks = (wire?.blocks ?? []).map(({ name, block, nesting, min, max }): [string, Field] => {
    const nested = { nesting: NESTINGS[nesting - 1]!, block: readBlock(block), isBlock: true, min, max };
    return [name, { type: typeOfNested(nested), optional: min === 0, nested }];
  });
  return blockOf([...(wire?.attributes ?? []).map(readAttribute), ...blocks]);
}

function readAttribute(wire: WireAttribute): [string, Field] {
  const { name, required, optional, computed, sensitive, writeOnly, description } = wire;
  const nested: Nested | undefined = wire.nested
    ? { nesting: NESTINGS[wire.nested.nesting - 1]!, block: readBlock(wire.nested), isBlock: false, min: 0, max: 0 }
    : undefined;
  const type = nested ? typeOfNested(nested) : JSON.parse(wire.type);
  return [name, { type, required, optional, computed, sensitive, writeOnly, description, nested }];
}
