import type { Path } from "../../../model/path.ts";
import { Problem } from "../../../model/problem.ts";
import type { RawResource, ResourceName } from "../../../model/resource.ts";
import { type Attributes, isObject, member, type Value } from "../../../model/value.ts";
import { listField, objectField, requiredText, textField, textsField } from "../fields.ts";
import type { StateFormat } from "../state-format.ts";
import { formatAddress, parseProvider } from "./address.ts";
import { unflatten } from "./flatmap.ts";
import { readOutputs, readPosition } from "./state-header.ts";

export const STATE_V4: StateFormat = {
  name: "terraform-4",
  shape: { resources: { instances: outlineInstance } },

  header({ outline }) {
    if (outline.version !== 4 || !("lineage" in outline || "serial" in outline || "resources" in outline))
      return undefined;
    listField(outline, "resources");
    return { ...readPosition(outline), outputs: readOutputs(outline) };
  },

  list({ piece: { outline } }, block) {
    const type = requiredText(block, "type", "a resource");
    const name = requiredText(block, "name", `a resource of type ${type}`);
    const mode = textField(block, "mode") ?? "managed";
    if (mode !== "managed" && mode !== "data") throw new Problem("invalid", `${type}.${name} has an unknown "mode"`);
    return [
      {
        address: formatAddress({ module: textField(block, "module"), mode, type, name, key: outline.index_key }),
        deposed: textField(outline, "deposed") || undefined,
        type,
        mode,
        provider: parseProvider(textField(outline, "provider") ?? textField(block, "provider"), type),
        identifiers: outline.identifiers as Value[],
      },
    ];
  },

  read(instance: Attributes, { address, deposed, type, mode, provider }: ResourceName): RawResource {
    const attributes = objectField(instance, "attributes") ?? unflatten(objectField(instance, "attributes_flat") ?? {});
    for (const name in attributes) if (isDynamic(attributes[name])) attributes[name] = attributes[name].value!;
    return {
      address,
      deposed,
      type,
      mode,
      provider,
      attributes,
      dependencies: textsField(instance, "dependencies" in instance ? "dependencies" : "depends_on"),
      tainted: instance.status === "tainted" || undefined,
      sensitive: (listField(instance, "sensitive_attributes") ?? []).map((steps) => readMark(steps, attributes)),
    };
  },
};

function outlineInstance(instance: Attributes): Attributes {
  for (const name of ["dependencies", "depends_on", "sensitive_attributes"]) listField(instance, name);
  const flat = objectField(instance, "attributes_flat");
  const { id = null, arn = null } = objectField(instance, "attributes") ?? flat ?? {};
  const { index_key = null, deposed = null, provider = null } = instance;
  return { index_key, deposed, provider, identifiers: [id, arn].filter((text) => typeof text === "string") };
}

/** States wrap a dynamically typed value with its type. Plans and marks do not, so neither does the model. */
export function isDynamic(value: Value | undefined): value is Attributes {
  if (!isObject(value) || !("value" in value && "type" in value) || Object.keys(value).length !== 2) return false;
  return Array.isArray(value.type) || ["string", "number", "bool", "dynamic"].includes(value.type as string);
}

/** Where a step cannot be followed, as into a set, the mark ends early and so hides more, never less. */
function readMark(steps: Value, attributes: Attributes): Path {
  const path: (string | number)[] = [];
  let at: Value | undefined = attributes;
  for (const step of Array.isArray(steps) ? steps : []) {
    const value = member(step, "value");
    const key = isObject(value) ? value.value : value;
    if (path.length > 0 && isDynamic(at)) {
      path.push("value");
      at = at.value;
    }
    const fits = typeof key === "number" ? Array.isArray(at) && key in at : typeof key === "string" && isObject(at);
    if (!fits && at !== undefined && at !== null) break;
    if (typeof key !== "string" && typeof key !== "number") break;
    path.push(key);
    at = typeof key === "number" ? (at as Value[] | undefined)?.[key] : member(at, key);
  }
  return path;
}
