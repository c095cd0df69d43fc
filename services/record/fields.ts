// Typed access to the members of a tool's JSON. A member of the wrong kind is the file's fault, and is named.
import { Problem } from "../../model/problem.ts";
import { type Attributes, isObject, type Value } from "../../model/value.ts";

type Field<T> = (object: Attributes, name: string) => T | undefined;

function field<T extends Value>(kind: string, is: (value: Value) => boolean): Field<T> {
  return (object, name) => {
    const value = object[name];
    if (value === undefined || value === null) return undefined;
    if (!is(value)) throw new Problem("invalid", `its "${name}" is not ${kind}`);
    return value as T;
  };
}

export const textField = field<string>("text", (value) => typeof value === "string");
export const objectField = field<Attributes>("an object", isObject);
export const listField = field<Value[]>("a list", Array.isArray);
const objectListField = field<Attributes[]>("a list of objects", (list) => Array.isArray(list) && list.every(isObject));

export function objectsField(object: Attributes, name: string): Attributes[] {
  return objectListField(object, name) ?? [];
}

export function textsField(object: Attributes, name: string): string[] {
  return (listField(object, name) ?? []).filter((item) => typeof item === "string");
}

export function requiredText(object: Attributes, name: string, owner: string): string {
  const text = textField(object, name);
  if (!text) throw new Problem("invalid", `${owner} has no "${name}"`);
  return text;
}

export function timeField(object: Attributes, name: string): number | undefined {
  const time = Date.parse(textField(object, name) ?? "");
  return time > 0 ? time : undefined;
}
