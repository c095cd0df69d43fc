// Turns what a user wrote into exactly what a schema asks for, with the conversions that Terraform makes.
import { canonicalJson } from "../../model/json.ts";
import { formatPath, type Path } from "../../model/path.ts";
import { Problem } from "../../model/problem.ts";
import { type Attributes, BigNumber, isObject, mapMembers, member, Unknown, type Value } from "../../model/value.ts";
import { inSetOrder, numberFrom } from "./codec.ts";
import { type Block, type Field, holdsOne, mapFields, type Nested, type Type, unset } from "./schema.ts";

/** A configuration with every field of its block. Errors name the path and never quote a value. */
export function coerceBlock(block: Block, input: Value, path: Path = []): Attributes {
  if (!isObject(input)) return expected(path, "an object", input);
  refuseStrangers(input, [...block.fields.keys()], path);
  return mapFields(block, (field, name) => coerceField(field, member(input, name) ?? null, [...path, name]));
}

export function coerceValue(type: Type, input: Value, path: Path): Value {
  if (input === null || input instanceof Unknown) return input;
  if (type === "dynamic") return { value: input, type: inferType(input) as Value };
  if (typeof type === "string") return SCALARS[type](input) ?? expected(path, SCALAR_NAMES[type], input);
  switch (type[0]) {
    case "object": {
      if (!isObject(input)) return expected(path, "an object", input);
      refuseStrangers(input, Object.keys(type[1]), path);
      const coerce = (name: string, inner: Type): Value =>
        coerceValue(inner, member(input, name) ?? null, [...path, name]);
      return Object.fromEntries(Object.entries(type[1]).map(([name, inner]) => [name, coerce(name, inner)]));
    }
    case "tuple":
      if (!Array.isArray(input) || input.length !== type[1].length) fault(path, `expected a list of ${type[1].length}`);
      return type[1].map((inner, index) => coerceValue(inner, input[index]!, [...path, index]));
    default: {
      const inner = type[1];
      const holdsObjects = typeof inner !== "string" && inner[0] === "object";
      return coerceCollection(type[0], input, path, { holdsObjects, item: (item, at) => coerceValue(inner, item, at) });
    }
  }
}

/** Takes the type off each dynamic value. */
export function withoutTypes(type: Type, value: Value): Value {
  if (type === "dynamic") return isObject(value) ? withoutTypes(value.type as Type, value.value ?? null) : value;
  if (typeof type === "string") return value;
  const typeAt = (key: string | number): Type =>
    type[0] === "object" || type[0] === "tuple" ? ((type[1] as Record<string, Type>)[key] ?? "string") : type[1];
  if (Array.isArray(value)) return value.map((item, index) => withoutTypes(typeAt(index), item));
  return isObject(value) ? mapMembers(value, (item, name) => withoutTypes(typeAt(name), item)) : value;
}

export function holdsUnknown(value: Value): boolean {
  if (value instanceof Unknown) return true;
  return (Array.isArray(value) ? value : isObject(value) ? Object.values(value) : []).some(holdsUnknown);
}

function coerceField(field: Field, input: Value, path: Path): Value {
  if (input === null) return field.required || field.nested?.min ? fault(path, "it is required") : unset(field);
  if (field.computed && !field.optional) fault(path, "the provider sets it, so it cannot be given");
  return field.nested ? coerceNested(field.nested, input, path) : coerceValue(field.type, input, path);
}

function coerceNested(nested: Nested, input: Value, path: Path): Value {
  const item = (object: Value, at: Path): Value =>
    object instanceof Unknown ? object : coerceBlock(nested.block, object, at);
  if (input instanceof Unknown) return input;
  if (holdsOne(nested)) return item(Array.isArray(input) && input.length === 1 ? input[0]! : input, path);
  const value = coerceCollection(nested.nesting as "list" | "set" | "map", input, path, { holdsObjects: true, item });
  if (Array.isArray(value) && value.length < nested.min) fault(path, `at least ${nested.min} must be given`);
  if (Array.isArray(value) && nested.max > 0 && value.length > nested.max)
    fault(path, `at most ${nested.max} may be given`);
  return value;
}

interface Items {
  /** One object can then stand for a list of one, as one block does. */
  holdsObjects: boolean;
  item(value: Value, path: Path): Value;
}

function coerceCollection(
  kind: "list" | "set" | "map",
  input: Value,
  path: Path,
  { holdsObjects, item }: Items,
): Value {
  if (kind === "map") {
    if (!isObject(input)) return expected(path, "an object", input);
    const set = Object.entries(input).filter(([, value]) => value !== null);
    return Object.fromEntries(set.map(([key, value]) => [key, item(value, [...path, key])]));
  }
  if (holdsObjects && isObject(input)) return [item(input, path)];
  if (!Array.isArray(input)) return expected(path, "a list", input);
  const items = input.flatMap((value, index) => (value === null ? [] : [item(value, [...path, index])]));
  if (kind === "list") return items;
  // Two unknown values may yet turn out to differ.
  const distinct = new Map(items.map((value, index) => [holdsUnknown(value) ? index : canonicalJson(value), value]));
  return inSetOrder([...distinct.values()]);
}

const SCALAR_NAMES = { string: "text", number: "a number", bool: "true or false" };
const BOOLS = new Map<Value, boolean>([
  [true, true],
  [false, false],
  ["true", true],
  ["false", false],
]);

const SCALARS: Record<keyof typeof SCALAR_NAMES, (input: Value) => Value | undefined> = {
  bool: (input) => BOOLS.get(input),
  string(input) {
    if (input instanceof BigNumber) return input.digits;
    // Terraform keeps all text in this form, and would see a change in any other.
    return typeof input === "object" ? undefined : String(input).normalize("NFC");
  },
  number(input) {
    if (input instanceof BigNumber || Number.isFinite(input)) return input;
    const [, sign, digits] =
      (typeof input === "string" && /^(?:\+|(-))?0*(\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)$/.exec(input)) || [];
    return digits === undefined ? undefined : numberFrom((sign ?? "") + digits);
  },
};

export function inferType(value: Value): Type {
  if (Array.isArray(value)) return ["tuple", value.map(inferType)];
  if (isObject(value)) return ["object", Object.fromEntries(Object.entries(value).map(([k, v]) => [k, inferType(v)]))];
  if (typeof value === "number" || value instanceof BigNumber) return "number";
  return typeof value === "string" ? "string" : typeof value === "boolean" ? "bool" : "dynamic";
}

function refuseStrangers(input: Attributes, names: string[], path: Path): void {
  const stranger = Object.keys(input).find((name) => !names.includes(name));
  if (stranger !== undefined) fault([...path, stranger], `there is no such attribute${suggest(stranger, names)}`);
}

/** Names a candidate that differs only in its case and separators, or in a letter or two. */
export function suggest(name: string, candidates: Iterable<string>): string {
  const fold = (text: string): string => text.toLowerCase().replace(/[_-]/g, "");
  const isNear = (a: string, b: string): boolean => {
    let [start, end] = [0, 0];
    const shorter = Math.min(a.length, b.length);
    while (start < shorter && a[start] === b[start]) start++;
    while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
    return shorter > 2 && Math.max(a.length, b.length) - start - end <= 2;
  };
  const near = [...candidates].find((candidate) => isNear(fold(name), fold(candidate)));
  return near === undefined ? "" : `; did you mean ${near}?`;
}

function expected(path: Path, wanted: string, input: Value): never {
  const kind = inferType(input);
  const names = { string: "text", number: "a number", bool: "a boolean", dynamic: "nothing" };
  const found = typeof kind === "string" ? names[kind] : kind[0] === "tuple" ? "a list" : "an object";
  return fault(path, `expected ${wanted}, not ${found}`);
}

function fault(path: Path, cause: string): never {
  throw new Problem("invalid", path.length > 0 ? `${formatPath(path)}: ${cause}` : cause);
}
