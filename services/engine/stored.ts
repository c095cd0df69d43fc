// Between what providers and programs say about an object, and how a state file keeps it.
import { canonicalJson } from "../../model/json.ts";
import { eachLeaf, isWithin, type Path, valueAt } from "../../model/path.ts";
import { type Attributes, isObject, mapMembers, member, Unknown, type Value } from "../../model/value.ts";
import { withoutTypes } from "../providers/coerce.ts";
import type { Instance } from "../providers/provider.ts";
import { type Schema, sensitivePaths, setPatterns, type Type } from "../providers/schema.ts";
import { textsField } from "../record/fields.ts";
import { STATE_V4 } from "../record/terraform/state-v4.ts";
import type { Marked } from "./program/evaluate.ts";
import type { Declaration } from "./program/graph.ts";
import { nameOfObject, type StoredObject } from "./state-file.ts";

/** What the engine has to remember when a resource has left the program. Terraform ignores this member. */
export interface Notes {
  protect?: true;
  retain?: true;
  /** With their keys, which `dependencies` cannot have. */
  dependencies?: string[];
}

export function notesOf({ instance }: StoredObject): Notes {
  return isObject(instance.statetape) ? instance.statetape : {};
}

export function dependenciesOf(object: StoredObject): string[] {
  return notesOf(object).dependencies ?? textsField(object.instance, "dependencies");
}

/** Its attributes and marks as the model reads them. */
export function asWritten(object: StoredObject): Marked<Attributes> {
  const attributes = isObject(object.instance.attributes) ? { ...object.instance.attributes } : {};
  const read = STATE_V4.read({ ...object.instance, attributes }, nameOfObject(object));
  return { value: read.attributes, secrets: read.sensitive };
}

export function marksOf(object: StoredObject): Path[] {
  return asWritten(object).secrets;
}

export function withoutKey(address: string): string {
  return address.replace(/\[(?:\d+|"(?:[^"\\]|\\.)*")\]$/, "");
}

/** An object as it is declared, with no values yet. */
export function declaredObject(declaration: Declaration, dependencies: string[]): StoredObject {
  const { address, mode, type, name, key, protect, retain, createBeforeDestroy } = declaration;
  const [source, alias] = declaration.provider.split("#");
  const blocks = [...new Set(dependencies.map(withoutKey))].filter((other) => other !== withoutKey(address)).sort();
  const hasKeys = dependencies.some((other) => other.endsWith("]"));
  const notes = {
    ...(protect && { protect }),
    ...(retain && { retain }),
    ...(hasKeys && { dependencies: dependencies.toSorted() }),
  };
  return {
    block: { mode, type, name, provider: `provider["${source}"]${alias ? `.${alias}` : ""}` },
    instance: {
      ...(key !== undefined && { index_key: key }),
      ...(blocks.length > 0 && { dependencies: blocks }),
      ...(createBeforeDestroy && { create_before_destroy: true }),
      ...(Object.keys(notes).length > 0 && { statetape: notes }),
    },
  };
}

export function withValues(
  { block, instance }: StoredObject,
  schema: Schema,
  values: Instance,
  marks: Path[],
): StoredObject {
  // A stored identity that no longer fits is an error to Terraform, and a missing one is not.
  const {
    private: _,
    attributes_flat: _flat,
    identity: _identity,
    identity_schema_version: _version,
    ...kept
  } = instance;
  const paths = new Map(
    [...marks, ...sensitivePaths(schema, values.attributes)].map((path) => [JSON.stringify(path), path]),
  );
  return {
    block,
    instance: {
      ...kept,
      schema_version: schema.version,
      attributes: nullForUnknown(values.attributes),
      sensitive_attributes: [...paths.keys()].sort().map((key) => stepsOf(schema.type, paths.get(key)!)),
      ...(values.private && { private: values.private }),
    },
  };
}

/** Attributes as outputs and plans show them. */
export function exposed(schema: Schema, attributes: Attributes, marks: Path[]): Marked<Attributes> {
  const value = withoutTypes(schema.type, attributes) as Attributes;
  return { value, secrets: [...marks, ...sensitivePaths(schema, value)] };
}

/**
 * Where the secrets among a program's inputs lie in its configuration. Coercion moves and converts values, so they are
 * found by their text. A set has no positions, and is marked whole.
 */
export function locateSecrets(schema: Schema, config: Attributes, inputs: Marked): Path[] {
  const sets = inputs.secrets.length > 0 ? setPatterns(schema.type) : [];
  const textOf = (leaf: Value): string => (typeof leaf === "string" ? leaf.normalize("NFC") : canonicalJson(leaf));
  const paths = inputs.secrets.flatMap((path) =>
    path.length > 0 ? [path] : Object.keys(inputs.value ?? {}).map((name) => [name]),
  );
  return paths.flatMap((path) => {
    const name = path[0] as string;
    const texts = new Set<string>();
    eachLeaf([valueAt(inputs.value, path) ?? null], (leaf) => leaf === null || texts.add(textOf(leaf)));
    if (texts.size === 0) return [];
    const found: Path[] = [];
    const note = (leaf: Value, at: Path): void => {
      if (texts.has(textOf(leaf))) found.push(at.slice(0, sets.find((set) => isWithin(at, set))?.length));
    };
    if (path.length > 1) eachLeaf(withoutTypes(schema.fields.get(name)!.type, config[name]!), note, [name]);
    return found.length > 0 ? found : [[name]];
  });
}

function stepsOf(root: Type, path: Path): Value {
  let type: Type | undefined = root;
  return path.map((key): Value => {
    const outer: Type | undefined = type;
    const kind = typeof outer === "object" ? outer[0] : undefined;
    type = (
      kind === "object" ? member(outer![1] as Value, String(key)) : kind && kind !== "tuple" ? outer![1] : undefined
    ) as Type | undefined;
    if (typeof key === "string" && kind !== "map") return { type: "get_attr", value: key };
    return { type: "index", value: { value: key, type: typeof key } };
  });
}

/** Neither a state nor a plan can spell an unknown value, and a provider that fails half-way can leave some. */
export function nullForUnknown(value: Value): Value {
  if (value instanceof Unknown) return null;
  return Array.isArray(value) ? value.map(nullForUnknown) : isObject(value) ? mapMembers(value, nullForUnknown) : value;
}
