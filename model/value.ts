import { compareNumber } from "lossless-json";

/** Big numbers cross the native JSON parser and printer as strings, behind a mark that no input can guess. */
export const NUMBER_MARK = `number-${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}:`;

/** A number that a double cannot hold, kept as it was written. */
export class BigNumber {
  constructor(readonly digits: string) {}

  /** Only `stringifyJson` turns this back into a number. */
  toJSON(): string {
    return NUMBER_MARK + this.digits;
  }
}

/** Stands for a hidden value. Within a stack, equal values have equal digests. */
export class Secret {
  constructor(readonly digest: string) {}

  toJSON(): { $secret: string } {
    return { $secret: this.digest };
  }
}

/** Stands for a value that a plan does not know yet. */
export class Unknown {
  toJSON(): { $unknown: true } {
    return { $unknown: true };
  }
}

export const UNKNOWN = new Unknown();

export type Value = null | boolean | number | string | BigNumber | Secret | Unknown | Value[] | Attributes;
export type Attributes = { [name: string]: Value };

export function isObject(value: unknown): value is Attributes {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** An own member. Names come from users' files, so `constructor` must not find anything. */
export function member(value: Value | undefined, name: string): Value | undefined {
  return isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined;
}

/** Deep equality, ignoring the order of an object's members. Two unknowns count as equal. */
export function equal(a: Value | undefined, b: Value | undefined): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (a instanceof BigNumber) return b instanceof BigNumber && compareNumber(a.digits, b.digits) === 0;
  if (a instanceof Secret) return b instanceof Secret && a.digest === b.digest;
  if (!isObject(a)) return b instanceof Unknown;
  if (!isObject(b)) return false;
  const names = Object.keys(a);
  return names.length === Object.keys(b).length && names.every((n) => Object.hasOwn(b, n) && equal(a[n], b[n]));
}

/** A copy of `object` with each member replaced. */
export function mapMembers(object: Attributes, change: (value: Value, name: string) => Value): Attributes {
  // Spreading keeps a member named `__proto__` as data, so the assignment below cannot change the prototype.
  const copy = { ...object };
  for (const name of Object.keys(copy)) copy[name] = change(copy[name]!, name);
  return copy;
}

/** Null, an empty string, or a collection with nothing in it. */
export function isEmpty(value: Value | undefined): boolean {
  if (value === undefined || value === null || value === "") return true;
  return Array.isArray(value) ? value.length === 0 : isObject(value) && Object.keys(value).length === 0;
}
