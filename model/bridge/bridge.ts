// Pulumi's AWS, Azure and Google providers wrap Terraform's, and rename what they wrap. This undoes the renaming, so
// that policies and tables are written once, in Terraform's names.
import type { Path } from "../path.ts";
import type { Resource } from "../resource.ts";
import { type Attributes, isObject, member, type Value } from "../value.ts";
import { type Field, fieldOf } from "./fields.ts";
import { bridgedType } from "./types.ts";

type Typed = Pick<Resource, "type" | "attributes">;

/** `aws_route_table` for `aws:ec2/routeTable:RouteTable`. An azure-native type only loses its API version. */
export function terraformType(type: string): string {
  return bridgedType(type) ?? (type.startsWith("azure-native:") ? type.replace(/\/v\d\w*:/, ":") : type);
}

/** A bridged resource under Terraform's type, names and shapes. Any other keeps its attributes. */
export function asTerraform<R extends Typed>(resource: R): R {
  const type = terraformType(resource.type);
  if (type === resource.type) return resource;
  const attributes = bridgedType(resource.type) ? convertBlock(type, resource.attributes) : resource.attributes;
  return { ...resource, type, attributes };
}

/** Where a path into a resource leads in `asTerraform(resource)`. */
export function terraformPath({ type, attributes }: Typed, path: Path): Path {
  let scope = bridgedType(type);
  const converted: (string | number)[] = [];
  let value: Value | undefined = attributes;
  for (const step of path) {
    value = typeof step === "string" ? member(value, step) : Array.isArray(value) ? value[step] : undefined;
    if (scope === undefined || typeof step === "number") {
      converted.push(step);
      continue;
    }
    const field = fieldOf(scope, step, value);
    converted.push(field.name, ...(field.single && isObject(value) ? [0] : []));
    scope = field.scope;
  }
  return converted;
}

/** The path that users know, for a path into `asTerraform(resource)`. What the resource lacks is only put in camel case. */
export function nativePath({ type, attributes }: Typed, path: Path): Path {
  let scope = bridgedType(type);
  const converted: (string | number)[] = [];
  let value: Value | undefined = attributes;
  for (const step of path) {
    if (typeof step === "number") {
      if (scope !== undefined && isObject(value)) continue;
      value = Array.isArray(value) ? value[step] : undefined;
      converted.push(step);
    } else if (scope === undefined) converted.push(step);
    else {
      const [within, block]: [string, Attributes] = [scope, isObject(value) ? value : {}];
      const name =
        Object.keys(block).find((own) => fieldOf(within, own, block[own]).name === step) ??
        step.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
      value = member(block, name);
      scope = fieldOf(within, name, value).scope;
      converted.push(name);
    }
  }
  return converted;
}

function convertBlock(scope: string, block: Attributes): Attributes {
  const members = Object.entries(block).map(([name, value]) => {
    const field = fieldOf(scope, name, value);
    return [field.name, convertValue(field, value)];
  });
  return Object.fromEntries(members);
}

function convertValue({ scope, single }: Field, value: Value): Value {
  if (scope === undefined) return value;
  if (Array.isArray(value)) return value.map((item) => (isObject(item) ? convertBlock(scope, item) : item));
  if (!isObject(value)) return value;
  return single ? [convertBlock(scope, value)] : convertBlock(scope, value);
}
