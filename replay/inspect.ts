// Makes `console.log` in a unit test show a resource's values, and not what fetches them.
import { inspect } from "node:util";
import { Behind, LiveResource } from "./guest/resources.ts";
import { doubt, secrets, tokenKeys } from "./guest/values.ts";

export function showValuesInLogs(): void {
  for (const { prototype } of [LiveResource, Behind]) {
    Object.defineProperty(prototype, inspect.custom, { value: snapshot, configurable: true });
  }
}

/** Looking must not change the verdict. */
function snapshot(this: object): unknown {
  const [doubted, read] = [{ ...doubt }, new Set(secrets.read)];
  const copy = copyOf(this);
  Object.assign(doubt, doubted);
  secrets.read = read;
  return copy;
}

function copyOf(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (tokenKeys.has(value)) return "(hidden)";
  const members = Object.keys(value).map((name) => {
    try {
      return [name, copyOf(Reflect.get(value, name))];
    } catch {
      return [name, "(unknown)"];
    }
  });
  return Object.assign(Array.isArray(value) ? [] : {}, Object.fromEntries(members));
}
