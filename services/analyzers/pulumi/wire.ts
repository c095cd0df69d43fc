// The part of Pulumi's analyzer protocol that checking needs.
import { credentials, Client as GrpcClient } from "@grpc/grpc-js";
import protobuf from "protobufjs";
import { BigNumber, isObject, mapMembers, type Value } from "../../../model/value.ts";
import { isHidden } from "../../../replay/analyzers/analyzer.ts";
import { UNKNOWN_TEXT } from "../../record/pulumi/values.ts";

const { root } = protobuf.parse(`syntax = "proto3";
  message Empty {}
  message Struct { map<string, Item> fields = 1; }
  message List { repeated Item values = 1; }
  message Item {
    oneof kind { int32 nothing = 1; double number = 2; string text = 3; bool flag = 4; Struct struct = 5; List list = 6; }
  }
  message Timeouts { double create = 1; double update = 2; double delete = 3; }
  message Options {
    bool protect = 1; repeated string ignoreChanges = 2; repeated string additionalSecretOutputs = 5;
    repeated string aliases = 6; Timeouts customTimeouts = 7; string parent = 8;
  }
  message Urns { repeated string urns = 1; }
  message Resource {
    string type = 1; Struct properties = 2; string urn = 3; string name = 4; Options options = 5; Resource provider = 6;
    string parent = 7; repeated string dependencies = 8; map<string, Urns> propertyDependencies = 9;
  }
  message Resources { repeated bytes resources = 1; }
  message Diagnostic { string policy = 1; string description = 4; string message = 5; int32 level = 7; string urn = 8; }
  message Diagnostics { repeated Diagnostic diagnostics = 2; }
  message ConfigSchema { Struct properties = 1; repeated string required = 2; }
  message Policy {
    string name = 1; string description = 3; int32 level = 5; ConfigSchema configSchema = 6; int32 type = 7; int32 severity = 8;
  }
  message Config { int32 level = 1; Struct properties = 2; }
  message Configs { map<string, Config> policies = 1; }
  message Info { string name = 1; repeated Policy policies = 3; map<string, Config> initialConfig = 6; }`);

const METHODS = {
  GetAnalyzerInfo: ["Empty", "Info"],
  Configure: ["Configs", "Empty"],
  Analyze: ["Resource", "Diagnostics"],
  AnalyzeStack: ["Resources", "Diagnostics"],
} as const;

/** In the order of their numbers. */
export const ENFORCEMENT_LEVELS = ["advisory", "mandatory", "disabled", "remediate"] as const;
export const STACK_POLICY = 2;

export interface Struct {
  fields: Record<string, Item>;
}
type Item = { nothing?: 0; number?: number; text?: string; flag?: boolean; struct?: Struct; list?: { values: Item[] } };

export interface Config {
  level: number;
  properties: Struct | null;
}

export interface PolicyInfo {
  name: string;
  description: string;
  level: number;
  configSchema: { properties: Struct | null; required: string[] } | null;
  type: number;
  severity: number;
}

export interface Diagnostic {
  policy: string;
  description: string;
  message: string;
  urn: string;
}

interface Replies {
  GetAnalyzerInfo: { name: string; policies: PolicyInfo[]; initialConfig: Record<string, Config> };
  Configure: unknown;
  Analyze: { diagnostics: Diagnostic[] };
  AnalyzeStack: { diagnostics: Diagnostic[] };
}

export class AnalyzerClient {
  readonly #client: GrpcClient;

  constructor(port: number) {
    const options = { "grpc.max_receive_message_length": 400e6, "grpc.enable_http_proxy": 0 };
    this.#client = new GrpcClient(`127.0.0.1:${port}`, credentials.createInsecure(), options);
  }

  call<Method extends keyof Replies>(method: Method, request: object): Promise<Replies[Method]> {
    const [requestType, replyType] = METHODS[method];
    const reply = root.lookupType(replyType);
    return new Promise((resolve, reject) => {
      this.#client.makeUnaryRequest(
        `/pulumirpc.Analyzer/${method}`,
        (message) => encode(requestType, message),
        (bytes) => reply.toObject(reply.decode(bytes), { defaults: true }) as Replies[Method],
        request,
        (error, value) => (error ? reject(error) : resolve(value!)),
      );
    });
  }

  close(): void {
    this.#client.close();
  }
}

export function encode(type: string, message: object): Buffer {
  return Buffer.from(root.lookupType(type).encode(message).finish());
}

/** A hidden value is sent as a preview's unknown one. A policy that reads it then says that it cannot run. */
export function toStruct(object: object): Struct {
  const toItem = (value: Value): Item => {
    if (isHidden(value) || (typeof value === "string" && value.startsWith("(secret "))) return { text: UNKNOWN_TEXT };
    if (Array.isArray(value)) return { list: { values: value.map(toItem) } };
    if (isObject(value)) return { struct: toStruct(value) };
    if (value instanceof BigNumber) return { number: Number(value.digits) };
    if (typeof value === "string") return { text: value };
    return typeof value === "number"
      ? { number: value }
      : typeof value === "boolean"
        ? { flag: value }
        : { nothing: 0 };
  };
  return { fields: Object.fromEntries(Object.entries(object).map(([name, value]) => [name, toItem(value)])) };
}

export function fromStruct(struct: Struct | null | undefined): Record<string, Value> {
  const fromItem = ({ number, text, flag, struct: inner, list }: Item): Value =>
    number ?? text ?? flag ?? list?.values.map(fromItem) ?? (inner ? fromStruct(inner) : null);
  return mapMembers((struct?.fields ?? {}) as Record<string, Value>, (item) => fromItem(item as Item));
}
