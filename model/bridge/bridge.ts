// Pulumi's AWS, Azure and Google providers wrap Terraform's, and rename what they wrap. This undoes the renaming, so
// that policies and tables are written once, in Terraform's names.
import type { Path } from "../path.ts";
import type { Resource } from "../resource.ts";
import { type Attributes, isObject, member, type Value } from "../value.ts";
import { type Block, bridged, type Field } from "./names.ts";

type Typed = Pick<Resource, "type" | "attributes">;

/** `aws_route_table` for `aws:ec2/routeTable:RouteTable`. An azure-native type only loses its API version. */
export function terraformType(type: string): string {
  return bridged(type)?.path ?? (type.startsWith("azure-native:") ? type.replace(/\/v\d\w*:/, ":") : type);
}

/** A bridged resource under Terraform's type, names and shapes. Any other keeps its attributes. */
export function asTerraform<R extends Typed>(resource: R): R {
  const type = terraformType(resource.type);
  if (type === resource.type) return resource;
  const block = bridged(resource.type);
  return { ...resource, type, attributes: block ? convertBlock(block, resource.attributes) : resource.attributes };
}

/** Where a path into a resource leads in `asTerraform(resource)`. */
export function terraformPath({ type, attributes }: Typed, path: Path): Path {
  let block = bridged(type);
  let value: Value | undefined = attributes;
  const converted: (string | number)[] = [];
  for (const step of path) {
    value = typeof step === "string" ? member(value, step) : Array.isArray(value) ? value[step] : undefined;
    if (!block || typeof step === "number") {
      converted.push(step);
      continue;
    }
    const field: Field = block.field(step);
    converted.push(field.name, ...(field.block && field.single && isObject(value) ? [0] : []));
    block = field.block;
  }
  return converted;
}

/** The path that users know, for a path into `asTerraform(resource)`. What the resource lacks is put in camel case. */
export function nativePath({ type, attributes }: Typed, path: Path): Path {
  let block = bridged(type);
  let value: Value | undefined = attributes;
  const converted: (string | number)[] = [];
  for (const step of path) {
    if (!block) converted.push(step);
    else if (typeof step === "string") {
      const name = propertyOf(block, isObject(value) ? value : {}, step);
      value = member(value, name);
      block = block.field(name).block;
      converted.push(name);
    } else if (!isObject(value)) {
      value = Array.isArray(value) ? value[step] : undefined;
      converted.push(step);
    }
  }
  return converted;
}

function propertyOf(block: Block, properties: Attributes, name: string): string {
  const present = Object.keys(properties).find((property) => block.field(property).name === name);
  const camel = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  const plurals = [`${camel}s`, `${camel}es`, camel.replace(/y$/, "ies")];
  return present ?? plurals.find((plural) => block.field(plural).name === name) ?? camel;
}

function convertBlock(block: Block, properties: Attributes): Attributes {
  const members = Object.entries(properties).map(([property, value]) => {
    const field = block.field(property);
    return [field.name, convertValue(field, value)];
  });
  return Object.fromEntries(members);
}

function convertValue({ block, single }: Field, value: Value): Value {
  if (!block) return value;
  if (Array.isArray(value)) return value.map((item) => (isObject(item) ? convertBlock(block, item) : item));
  if (!isObject(value)) return value;
  return single ? [convertBlock(block, value)] : convertBlock(block, value);
}
