import { eachLeaf, type Path, type PathPattern, valueAt } from "../../../model/path.ts";
import type { RawResource } from "../../../model/resource.ts";
import { OUTPUTS_SCOPE } from "../../../model/secrets/recognise.ts";
import type { Redactor } from "../../../model/secrets/redactor.ts";
import { type Attributes, equal, isObject, mapMembers, member } from "../../../model/value.ts";
import { disguise, hiddenPaths } from "../disguise.ts";

/** An instance of version 4, or a resource of version 3, which also holds its deposed objects. */
export function redactStateItem(redactor: Redactor, item: Attributes, resources: RawResource[]): Attributes {
  const marks = resources.flatMap((raw) => {
    const hidden = hiddenPaths(raw.attributes, redactor.resource(raw).attributes);
    if (isObject(item.attributes)) return hidden.flatMap((path) => nestedMarks(item, raw, path));
    const objects: Path[] = [
      ["primary"],
      ...Object.keys(item.deposed ?? []).map((index) => ["deposed", Number(index)]),
    ];
    const flat = [["attributes_flat"], ...objects.flatMap((object) => [object, [...object, "attributes"]])];
    return hidden.flatMap((path) => flat.flatMap((at) => flatMarks(item, at, raw, path)));
  });
  return disguise(redactor, item, marks);
}

/** A provider's private data is opaque, so nothing can tell whether it holds a secret. */
export function withoutPrivateData({ private: _, ...item }: Attributes): Attributes {
  return item;
}

/** What lies around the resources: the root, a block or a module. */
export function redactStateOutline(redactor: Redactor, outline: Attributes): Attributes {
  return disguise(
    redactor,
    outline,
    outputMarks(redactor, outline.outputs, "value").map((mark) => ["outputs", ...mark]),
  );
}

/** The marks of a map of outputs or variables, each of which keeps its value in the member `field`. */
export function outputMarks(
  redactor: Redactor,
  outputs: Attributes[string] | undefined,
  field: string,
  isSensitive = (name: string): boolean => Boolean(member(member(outputs, name), "sensitive")),
): Path[] {
  if (!isObject(outputs)) return [];
  const values = mapMembers(outputs, (output) => member(output, field) ?? null);
  const sensitive = Object.keys(outputs).flatMap((name) => (isSensitive(name) ? [[name]] : []));
  const shown = redactor.value(values, redactor.marks({ address: OUTPUTS_SCOPE, type: "", sensitive }));
  return hiddenPaths(values, shown).map(([name, ...rest]) => [name!, field, ...rest]);
}

/** A dynamically typed attribute is wrapped with its type, which the model's paths skip. */
function nestedMarks(item: Attributes, raw: RawResource, [name, ...rest]: Path): PathPattern[] {
  const isWrapped = !equal(valueAt(item.attributes, [name!]), raw.attributes[name!]);
  return [
    ["attributes", name!, ...(isWrapped ? ["value"] : []), ...rest],
    ...(rest.length === 0 ? [["identity", name!]] : []),
  ];
}

/** A flat key cannot be made from a path, since sets are keyed by hashes. So it is found by its value. */
function flatMarks(item: Attributes, at: Path, raw: RawResource, path: Path): PathPattern[] {
  const texts = new Set<unknown>();
  eachLeaf(valueAt(raw.attributes, path)!, (leaf) => texts.add(String(leaf)), path);
  const flat = valueAt(item, at);
  return Object.entries(isObject(flat) ? flat : {})
    .filter(([key, text]) => key.split(".")[0] === path[0] && texts.has(String(text)))
    .map(([key]) => [...at, key]);
}
