import { ANY, type Path, type PathPattern } from "../../model/path.ts";
import { type Attributes, isObject, mapMembers, member, type Value } from "../../model/value.ts";

/** A type, as providers and state files spell it. */
export type Type =
  | "string"
  | "number"
  | "bool"
  | "dynamic"
  | readonly ["list" | "set" | "map", Type]
  | readonly ["object", { readonly [name: string]: Type }]
  | readonly ["tuple", readonly Type[]];

export type Nesting = "single" | "list" | "set" | "map" | "group";

/** An attribute or a nested block. */
export interface Field {
  type: Type;
  required?: boolean | undefined;
  optional?: boolean | undefined;
  computed?: boolean | undefined;
  sensitive?: boolean | undefined;
  writeOnly?: boolean | undefined;
  description?: string | undefined;
  nested?: Nested | undefined;
}

export interface Nested {
  nesting: Nesting;
  block: Block;
  /** A collection of blocks is empty when it is not set, where a nested attribute is null. */
  isBlock: boolean;
  min: number;
  /** 0 for no limit. */
  max: number;
}

export interface Block {
  fields: Map<string, Field>;
  type: Type;
}

export interface Schema extends Block {
  version: number;
}

export function blockOf(fields: [string, Field][]): Block {
  const sorted = [...fields].sort(([a], [b]) => (a < b ? -1 : 1));
  return { fields: new Map(sorted), type: ["object", Object.fromEntries(sorted.map(([name, f]) => [name, f.type]))] };
}

export function holdsOne({ nesting }: Nested): boolean {
  return nesting === "single" || nesting === "group";
}

export function typeOfNested(nested: Nested): Type {
  return holdsOne(nested) ? nested.block.type : [nested.nesting as "list" | "set" | "map", nested.block.type];
}

/** An object with a member for each field. */
export function mapFields(block: Block, make: (field: Field, name: string) => Value): Attributes {
  const object: Attributes = {};
  for (const [name, field] of block.fields) object[name] = make(field, name);
  return object;
}

/** Replaces each object in the value of a nested field. Null and unknown stay as they are. */
export function mapNested(
  nested: Nested,
  value: Value,
  change: (object: Attributes, key?: string | number) => Value,
): Value {
  const one = (item: Value, key?: string | number): Value => (isObject(item) ? change(item, key) : item);
  if (holdsOne(nested)) return one(value);
  if (Array.isArray(value)) return value.map(one);
  return isObject(value) ? mapMembers(value, one) : value;
}

/** What a field holds when nothing sets it. */
export function unset({ nested }: Field): Value {
  if (!nested?.isBlock || nested.nesting === "single") return null;
  if (nested.nesting === "group") return mapFields(nested.block, unset);
  return nested.nesting === "map" ? {} : [];
}

/** The older SDK leaves null where a collection of blocks is empty. */
export function withEmptyBlocks(block: Block, object: Attributes): Attributes {
  return mapFields(block, (field, name) => {
    const { nested } = field;
    const value = object[name] ?? unset(field);
    return nested?.isBlock ? mapNested(nested, value, (inner) => withEmptyBlocks(nested.block, inner)) : value;
  });
}

export function sensitivePatterns(block: Block): PathPattern[] {
  return [...block.fields].flatMap(([name, { sensitive, writeOnly, nested }]): PathPattern[] => {
    if (sensitive || writeOnly) return [[name]];
    if (!nested) return [];
    const prefix: PathPattern = holdsOne(nested) ? [name] : [name, ANY];
    return sensitivePatterns(nested.block).map((rest) => [...prefix, ...rest]);
  });
}

/** The values in an object that its schema calls sensitive. */
export function sensitivePaths(block: Block, object: Attributes): Path[] {
  const expand = (value: Value | undefined, [step, ...rest]: PathPattern): Path[] => {
    if (value === undefined || value === null) return [];
    if (step === undefined) return [[]];
    const all = Array.isArray(value) ? [...value.entries()] : isObject(value) ? Object.entries(value) : [];
    const chosen = step === ANY ? all : [[step, member(value, String(step))] as const];
    return chosen.flatMap(([key, inner]) => expand(inner, rest).map((path) => [key, ...path]));
  };
  return sensitivePatterns(block).flatMap((pattern) => expand(object, pattern));
}

/** Where a type has sets, whose order means nothing. */
export function setPatterns(type: Type): PathPattern[] {
  if (typeof type === "string" || type[0] === "tuple") return [];
  const within = (step: PathPattern[number], inner: Type): PathPattern[] =>
    setPatterns(inner).map((rest) => [step, ...rest]);
  if (type[0] === "object") return Object.entries(type[1]).flatMap(([name, inner]) => within(name, inner));
  return [...(type[0] === "set" ? [[]] : []), ...within(ANY, type[1])];
}
