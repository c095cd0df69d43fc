import { append } from "../../../model/groups.ts";
import { MAX_NESTING } from "../../../model/json.ts";
import type { Attributes, Value } from "../../../model/value.ts";

type Flat = [key: string, value: Value][];

/**
 * Rebuilds attributes from the dotted keys of Terraform 0.11. There `x.#` counts a list or set and `x.%` a map.
 * Without a schema, values stay text.
 */
export function unflatten(flat: Attributes): Attributes {
  return toObject(Object.entries(flat), 0);
}

function toObject(flat: Flat, depth: number): Attributes {
  return Object.fromEntries(Array.from(byFirstStep(flat), ([name, rest]) => [name, toValue(rest, depth + 1)]));
}

function toValue(flat: Flat, depth: number): Value {
  if (flat.length === 1 && flat[0]![0] === "") return flat[0]![1];
  const items = flat.filter(([key]) => key !== "#" && key !== "%");
  const counter = flat.find(([key]) => key === "#" || key === "%")?.[0];
  if (depth >= MAX_NESTING / 2) return Object.fromEntries(items);
  if (counter === "#" && items.every(([key]) => /^~?-?\d+(?:\.|$)/.test(key))) {
    const elements = [...byFirstStep(items)].sort(
      ([a], [b]) => Number(a.replace("~", "")) - Number(b.replace("~", "")),
    );
    return elements.map(([, rest]) => toValue(rest, depth + 1));
  }
  // A map of plain values has no counter below it, and its keys can hold dots.
  const nested = items.some(([key]) => /\.[#%]$/.test(key));
  return counter && !nested ? Object.fromEntries(items) : toObject(items, depth);
}

function byFirstStep(flat: Flat): Map<string, Flat> {
  const groups = new Map<string, Flat>();
  for (const [key, value] of flat) {
    const dot = key.indexOf(".");
    const [first, rest] = dot < 0 ? [key, ""] : [key.slice(0, dot), key.slice(dot + 1)];
    append(groups, first, [rest, value]);
  }
  return groups;
}
