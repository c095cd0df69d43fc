// The parts of the plugin protocol that statetape uses. Only field numbers and wire types have to match the providers'.
import protobuf from "protobufjs/light.js";

export type Protocol = 5 | 6;

export interface Diagnostic {
  severity: number;
  summary: string;
  detail: string;
  path: WirePath | null;
}

export interface WirePath {
  steps: {
    step: "attribute" | "key" | "index";
    attribute: string;
    key: string;
    index: number | { toString(): string };
  }[];
}

/** Each field is `number type`, with `[]` after the type of a repeated one. */
const MESSAGES = {
  Empty: {},
  Value: { msgpack: "1 bytes" },
  Pair: { key: "1 string", value: "2 string" },
  Raw: { json: "1 bytes", flat: "2 Pair[]" },
  Step: { attribute: "1 string", key: "2 string", index: "3 int64" },
  Path: { steps: "1 Step[]" },
  Diagnostic: { severity: "1 int32", summary: "2 string", detail: "3 string", path: "4 Path" },
  Abilities: { writeOnly: "2 bool" },
  Diagnostics: { diagnostics: "1 Diagnostic[]" },
  StateReply: { state: "1 Value", diagnostics: "2 Diagnostic[]", private: "3 bytes" },

  // A type's schema stays as bytes until it is needed: aws has thousands, and a stack uses a few.
  SchemaReply: {
    settings: "1 bytes",
    managed: "2 NamedSchema[]",
    data: "3 NamedSchema[]",
    diagnostics: "4 Diagnostic[]",
    abilities: "6 ServerAbilities",
  },
  NamedSchema: { name: "1 string", schema: "2 bytes" },
  ServerAbilities: { schemaIsOptional: "2 bool" },
  Schema: { version: "1 int32", block: "2 Block" },
  Block: { attributes: "2 Attribute[]", blocks: "3 NestedBlock[]" },
  NestedBlock: { name: "1 string", block: "2 Block", nesting: "3 int32", min: "4 int32", max: "5 int32" },
  NestedObject: { attributes: "1 Attribute[]", nesting: "3 int32" },
  Attribute: {
    name: "1 string",
    type: "2 string",
    description: "3 string",
    required: "4 bool",
    optional: "5 bool",
    computed: "6 bool",
    sensitive: "7 bool",
  },

  Configure: { version: "1 string", config: "2 Value" },
  Upgrade: { type: "1 string", version: "2 int32", raw: "3 Raw" },
  Read: { type: "1 string", state: "2 Value", private: "3 bytes" },
  Config: { type: "1 string", config: "2 Value" },
  Validate: { type: "1 string", config: "2 Value", abilities: "3 Abilities" },
  Change: { type: "1 string", prior: "2 Value", next: "3 Value", config: "4 Value", private: "5 bytes" },
  PlanReply: { state: "1 Value", replaces: "2 Path[]", private: "3 bytes", diagnostics: "4 Diagnostic[]" },
  ApplyReply: { state: "1 Value", private: "2 bytes", diagnostics: "3 Diagnostic[]" },
  Import: { type: "1 string", id: "2 string" },
  Imported: { type: "1 string", state: "2 Value", private: "3 bytes" },
  ImportReply: { found: "1 Imported[]", diagnostics: "2 Diagnostic[]" },
};

const ATTRIBUTE_ENDS = { 5: { writeOnly: "10 bool" }, 6: { nested: "10 NestedObject", writeOnly: "11 bool" } };

export type MessageName = keyof typeof MESSAGES;

interface Method {
  5: string;
  /** Where protocol 6 renamed it. */
  6?: string;
  request: MessageName;
  reply: MessageName;
}

export const METHODS = {
  schema: { 5: "GetSchema", 6: "GetProviderSchema", request: "Empty", reply: "SchemaReply" },
  configure: { 5: "Configure", 6: "ConfigureProvider", request: "Configure", reply: "Diagnostics" },
  upgrade: { 5: "UpgradeResourceState", request: "Upgrade", reply: "StateReply" },
  read: { 5: "ReadResource", request: "Read", reply: "StateReply" },
  readData: { 5: "ReadDataSource", request: "Config", reply: "StateReply" },
  validate: { 5: "ValidateResourceTypeConfig", 6: "ValidateResourceConfig", request: "Validate", reply: "Diagnostics" },
  validateData: {
    5: "ValidateDataSourceConfig",
    6: "ValidateDataResourceConfig",
    request: "Config",
    reply: "Diagnostics",
  },
  plan: { 5: "PlanResourceChange", request: "Change", reply: "PlanReply" },
  apply: { 5: "ApplyResourceChange", request: "Change", reply: "ApplyReply" },
  import: { 5: "ImportResourceState", request: "Import", reply: "ImportReply" },
} satisfies Record<string, Method>;

export type MethodName = keyof typeof METHODS;

export function methodPath(protocol: Protocol, name: MethodName): string {
  const method: Method = METHODS[name];
  return `/tfplugin${protocol}.Provider/${method[protocol] ?? method[5]}`;
}

export function encodeMessage(protocol: Protocol, name: MessageName, message: object): Buffer {
  return (ROOTS[protocol].get(name) as protobuf.Type).encode(message).finish() as Buffer;
}

export function decodeMessage<T>(protocol: Protocol, name: MessageName, bytes: Uint8Array): T {
  return (ROOTS[protocol].get(name) as protobuf.Type).decode(bytes) as T;
}

const ROOTS = { 5: define(5), 6: define(6) };

function define(protocol: Protocol): protobuf.Root {
  const root = new protobuf.Root();
  const messages = { ...MESSAGES, Attribute: { ...MESSAGES.Attribute, ...ATTRIBUTE_ENDS[protocol] } };
  for (const [name, fields] of Object.entries(messages)) {
    const message = new protobuf.Type(name);
    for (const [field, spelled] of Object.entries<string>(fields)) {
      const [, number, type, repeated] = /^(\d+) (\w+)(\[\])?$/.exec(spelled)!;
      message.add(new protobuf.Field(field, Number(number), type!, repeated && "repeated"));
    }
    if (name === "Step") message.add(new protobuf.OneOf("step", Object.keys(fields)));
    root.add(message);
  }
  return root;
}
