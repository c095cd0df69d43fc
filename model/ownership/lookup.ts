import { append } from "../groups.ts";
import { parsePath, valueAt } from "../path.ts";
import type { Resource } from "../resource.ts";
import type { Value } from "../value.ts";
import { listOf } from "./row.ts";

/** Finds the managed resources of a type whose value at `path` is `value`, or is a list that holds it. */
export type Lookup<R extends Resource = Resource> = (type: string, path: string, value: Value) => readonly R[];

/** A lookup over a fixed set of resources. Each index is built when it is first used. */
export function lookupIn<R extends Resource>(resources: Iterable<R>): Lookup<R> {
  const byType = new Map<string, R[]>();
  for (const resource of resources) if (resource.mode === "managed") append(byType, resource.type, resource);
  const indexes = new Map<string, Map<string, R[]>>();
  return (type, path, value) => {
    let index = indexes.get(`${type} ${path}`);
    if (!index) {
      index = new Map();
      indexes.set(`${type} ${path}`, index);
      const steps = parsePath(path);
      for (const resource of byType.get(type) ?? []) {
        for (const held of listOf(valueAt(resource.attributes, steps))) append(index, JSON.stringify(held), resource);
      }
    }
    return index.get(JSON.stringify(value)) ?? [];
  };
}
