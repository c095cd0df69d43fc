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

/** A hidden boolean. Only its value is secret, and a policy must not take it to be true. */
export class SecretFlag extends Secret {}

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
  if (isObject(a)) return isObject(b) && differingMembers(a, b, 1).length === 0;
  if (a instanceof BigNumber) return b instanceof BigNumber && compareNumber(a.digits, b.digits) === 0;
  return a instanceof Secret ? b instanceof Secret && a.digest === b.digest : b instanceof Unknown;
}

/** The names of the members that are unequal, or on one side only. It may stop once it has found `enough`. */
export function differingMembers(a: Attributes, b: Attributes, enough = Number.POSITIVE_INFINITY): string[] {
  // Members mostly come in the same order, and walking both lists is several times faster than looking each up.
  const [names, others, values, theirs] = [Object.keys(a), Object.keys(b), Object.values(a), Object.values(b)];
  const found: string[] = [];
  let inStep = names.length === others.length;
  for (let i = 0; i < names.length && found.length < enough; i++) {
    const name = names[i]!;
    inStep &&= name === others[i];
    const same = inStep ? equal(values[i], theirs[i]) : Object.hasOwn(b, name) && equal(values[i], b[name]);
    if (!same) found.push(name);
  }
  return inStep || found.length >= enough ? found : found.concat(others.filter((name) => !Object.hasOwn(a, name)));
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
