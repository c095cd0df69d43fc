// Values on the wire. In memory they have the shape of a state file: a dynamic value is `{type, value}`.
import { Decoder, Encoder, ExtData } from "@msgpack/msgpack";
import { isSafeNumber } from "lossless-json";
import { canonicalJson, MAX_NESTING } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import { type Attributes, BigNumber, member, UNKNOWN, Unknown, type Value } from "../../model/value.ts";
import type { Type } from "./schema.ts";

const WIRE_UNKNOWN = new ExtData(0, Uint8Array.of(0));

/** The library refuses a key named `__proto__`, which a user's map may have. No UTF-8 text decodes to this one. */
const PROTO_KEY = "\ud800";
const keyDecoder = {
  canBeCached: (length: number): boolean => length === "__proto__".length,
  decode(bytes: Uint8Array, start: number, length: number): string {
    const key = Buffer.from(bytes.buffer, bytes.byteOffset + start, length).toString();
    return key === "__proto__" ? PROTO_KEY : key;
  },
};

const encoder = new Encoder({ useBigInt64: true, maxDepth: 2 * MAX_NESTING });
const decoder = new Decoder({ useBigInt64: true, keyDecoder });

/** `value` must fit `type`. */
export function encodeValue(type: Type, value: Value): Uint8Array {
  return encoder.encode(toWire(type, value));
}

/** Sets come out in canonical order, so that equal values compare equal. */
export function decodeValue(type: Type, bytes: Uint8Array): Value {
  return fromWire(type, decoder.decode(bytes));
}

export function inSetOrder(items: Value[]): Value[] {
  if (items.length < 2) return items;
  const keyed = items.map((item) => ({ item, key: canonicalJson(item) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0)).map(({ item }) => item);
}

export function numberFrom(digits: string): number | BigNumber {
  return isSafeNumber(digits) ? Number(digits) : new BigNumber(digits);
}

function toWire(type: Type, value: Value | undefined): unknown {
  if (value === null || value === undefined) return null;
  if (value instanceof Unknown) return WIRE_UNKNOWN;
  if (type === "number") return numberToWire(value as number | BigNumber);
  if (type === "dynamic") {
    const dynamic = value as Attributes;
    return [Buffer.from(JSON.stringify(dynamic.type)), toWire(dynamic.type as Type, dynamic.value)];
  }
  if (typeof type === "string") return value;
  switch (type[0]) {
    case "object":
      return Object.fromEntries(Object.entries(type[1]).map(([name, t]) => [name, toWire(t, member(value, name))]));
    case "map":
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, toWire(type[1], item)]));
    case "tuple":
      return type[1].map((inner, index) => toWire(inner, (value as Value[])[index]));
    default:
      return (value as Value[]).map((item) => toWire(type[1], item));
  }
}

/** Providers hold more digits than a double, so 0.1 is only the same number to them if it goes as text. */
function numberToWire(value: number | BigNumber): unknown {
  if (value instanceof BigNumber) return value.digits;
  if (!Number.isSafeInteger(value)) return String(value);
  return Math.abs(value) < 2 ** 31 ? value : BigInt(value);
}

function fromWire(type: Type, wire: unknown): Value {
  if (wire === null || wire === undefined) return null;
  if (wire instanceof ExtData) return UNKNOWN;
  if (type === "string") return typeof wire === "string" ? wire : misfit();
  if (type === "bool") return typeof wire === "boolean" ? wire : misfit();
  if (type === "number") return numberFromWire(wire);
  if (type === "dynamic") {
    const [spelled, value] = listOf(wire);
    const actual = JSON.parse(Buffer.from(spelled as Uint8Array).toString());
    return { value: fromWire(actual, value), type: actual };
  }
  switch (type[0]) {
    case "object": {
      const members = new Map(membersOf(wire));
      return Object.fromEntries(Object.entries(type[1]).map(([name, t]) => [name, fromWire(t, members.get(name))]));
    }
    case "map": {
      const members = membersOf(wire).sort(([a], [b]) => (a < b ? -1 : 1));
      return Object.fromEntries(members.map(([key, item]) => [key, fromWire(type[1], item)]));
    }
    case "tuple":
      return type[1].map((inner, index) => fromWire(inner, listOf(wire)[index]));
    default: {
      const items = listOf(wire).map((item) => fromWire(type[1], item));
      return type[0] === "set" ? inSetOrder(items) : items;
    }
  }
}

function numberFromWire(wire: unknown): Value {
  if (typeof wire === "number") return Number.isFinite(wire) ? wire : misfit();
  const digits = typeof wire === "string" || typeof wire === "bigint" ? String(wire) : "";
  return /^-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?$/.test(digits) ? numberFrom(digits) : misfit();
}

function listOf(wire: unknown): unknown[] {
  return Array.isArray(wire) ? wire : misfit();
}

function membersOf(wire: unknown): [string, unknown][] {
  if (typeof wire !== "object" || Array.isArray(wire)) misfit();
  return Object.entries(wire as object).map(([key, item]) => [key === PROTO_KEY ? "__proto__" : key, item]);
}

function misfit(): never {
  throw new Problem("invalid", "the provider sent a value that does not fit its own schema");
}
