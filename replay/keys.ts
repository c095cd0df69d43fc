// The keys under which `where` finds a resource.
import { ANY, type PathPattern } from "../model/path.ts";
import { BigNumber, isObject, member, Secret, Unknown, type Value } from "../model/value.ts";
import { Pending } from "./pending.ts";
import { scalarKey, tokenKey } from "./protocol.ts";
import { isEncrypted } from "./wire.ts";

/** Holds the resources whose value could be anything, and those whose value is a secret. */
export const [UNSURE, HIDDEN] = ["unsure", "hidden"];

/** Undefined for what no resource can be found by. */
export function keyOfValue(value: Value | undefined): string | undefined {
  if (value === null || value === undefined || isEncrypted(value)) return undefined;
  if (typeof value !== "object") return scalarKey(value);
  if (value instanceof Secret) return tokenKey("secret", value.digest);
  if (value instanceof BigNumber) return scalarKey(value.digits);
  return value instanceof Pending ? tokenKey("pending", value.name) : undefined;
}

export function isTokenKey(key: string): boolean {
  return key[0] !== '"' && key[0] !== "=";
}

/** The keys of all that `pattern` names within a value. A list at its end gives the keys of its items. */
export function keysAt(value: Value | undefined, pattern: PathPattern): string[] {
  const [step, ...rest] = pattern;
  const key = step === undefined ? keyOfValue(value) : undefined;
  if (key !== undefined) return value instanceof Secret ? [key, HIDDEN] : [key];
  if (value instanceof Unknown || value instanceof Secret) return [UNSURE];
  if (typeof step === "string") return keysAt(member(value, step), rest);
  if (typeof step === "number") return Array.isArray(value) ? keysAt(value[step], rest) : [];
  const items = Array.isArray(value) ? value : step === ANY && isObject(value) ? Object.values(value) : [];
  return items.flatMap((item) => keysAt(item, rest));
}
