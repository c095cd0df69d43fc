// Reads both sides of the bridge into one form: Pulumi's from an SDK's type declarations, Terraform's from its schema.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export interface Property {
  form: "scalar" | "list" | "object" | "map";
  inner?: Shape | undefined;
}
export type Shape = Map<string, Property>;

/** By `module:Name`, from the unpacked npm package. */
export function pulumiShapes(sdk: string): Map<string, Shape> {
  const read = (file: string): string => readFileSync(join(sdk, file), "utf8").replace(/^\s*\/\*\*.*?\*\/$/gms, "");
  const interfaces = new Map<string, string>();
  for (const [, module, body] of read("types/output.d.ts").matchAll(/^export declare namespace (\w+) \{(.*?)^\}/gms)) {
    for (const [, name, members] of body!.matchAll(/^ {4}interface (\w+) \{(.*?)^ {4}\}/gms)) {
      interfaces.set(`${module}.${name}`, members!);
    }
  }
  const propertyOf = (type: string, within: string[]): Property => {
    const name = /outputs\.([\w.]+)/.exec(type)?.[1] ?? "";
    const members = within.includes(name) ? undefined : interfaces.get(name);
    const inner =
      members === undefined
        ? undefined
        : shapeOf(members, /^ {8}(\w+)\??: (\{.*?^ {8}\}.*?|.*?);$/gms, [...within, name]);
    if (/\[\](?: \| undefined)?$/.test(type)) return { form: "list", inner };
    return type.startsWith("{") ? { form: "map" } : { form: inner ? "object" : "scalar", inner };
  };
  const shapeOf = (text: string, member: RegExp, within: string[]): Shape =>
    new Map(Array.from(text.matchAll(member), ([, name, type]) => [name!, propertyOf(type!, within)]));

  const shapes = new Map<string, Shape>();
  for (const file of readdirSync(sdk, { recursive: true, encoding: "utf8" }).sort()) {
    const module = /^(\w+)\/\w+\.d\.ts$/.exec(file)?.[1];
    if (!module || module === "types") continue;
    const [, name, body] =
      /^export declare class (\w+) extends pulumi\.CustomResource \{(.*?)^\}/ms.exec(read(file)) ?? [];
    if (name) shapes.set(`${module}:${name}`, shapeOf(body!, /readonly (\w+): pulumi\.Output<(.*?)>;$/gms, []));
  }
  return shapes;
}

// biome-ignore lint/suspicious/noExplicitAny: the schema's JSON nests freely
type Json = any;

/** By type, from the output of `providers schema -json` for one provider. */
export function terraformShapes(file: string): Map<string, Shape> {
  const [provider] = Object.values<Json>(JSON.parse(readFileSync(file, "utf8")).provider_schemas);
  return mapOf(provider.resource_schemas, ({ block }) => blockShape(block));
}

const FORMS: Record<string, Property["form"]> = {
  list: "list",
  set: "list",
  map: "map",
  single: "object",
  object: "object",
};

function blockShape({ attributes = {}, block_types = {} }: Json): Shape {
  const nested = (block: Json, mode: string): Property => ({ form: FORMS[mode]!, inner: blockShape(block) });
  return new Map([
    ...mapOf(attributes, ({ type, nested_type }) =>
      type ? typeProperty(type) : nested(nested_type, nested_type.nesting_mode),
    ),
    ...mapOf(block_types, ({ block, nesting_mode }) => nested(block, nesting_mode)),
  ]);
}

function typeProperty(type: Json): Property {
  if (!Array.isArray(type)) return { form: "scalar" };
  const [kind, of] = type;
  return { form: FORMS[kind] ?? "list", inner: kind === "object" ? mapOf(of, typeProperty) : typeProperty(of).inner };
}

function mapOf<T>(object: Json, convert: (value: Json) => T): Map<string, T> {
  return new Map(Object.entries(object).map(([name, value]) => [name, convert(value)]));
}
