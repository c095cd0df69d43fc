import { type Attributes, equal, isObject, member, type Value } from "../../model/value.ts";
import { type Block, type Field, mapFields, mapNested, type Nested } from "./schema.ts";

/** The state that a plan starts from: the configuration, where each computed attribute left unset keeps its value. */
export function propose(block: Block, prior: Value | undefined, config: Attributes): Attributes {
  return mapFields(block, (field, name) => {
    const [old, wanted] = [member(prior, name) ?? null, config[name] ?? null];
    if (field.writeOnly) return null;
    if (wanted === null) return field.computed && !wasConfigured(field, old) ? old : null;
    return field.nested ? proposeNested(field.nested, old, wanted) : wanted;
  });
}

function proposeNested(nested: Nested, prior: Value, config: Value): Value {
  const { nesting, block } = nested;
  const unused = Array.isArray(prior) ? [...prior] : [];
  return mapNested(nested, config, (item, key) => {
    if (key === undefined) return propose(block, prior, item);
    if (nesting !== "set") return propose(block, typeof key === "number" ? unused[key] : member(prior, key), item);
    // A set's element has no key: its match is one that differs only in what the provider computed.
    const match = unused.findIndex((old) => equal(propose(block, old, item), old));
    return match < 0 ? propose(block, null, item) : unused.splice(match, 1)[0]!;
  });
}

/** A nested value that holds something the provider cannot compute came from a configuration, which now drops it. */
function wasConfigured({ optional, nested }: Field, prior: Value): boolean {
  if (!optional || !nested) return false;
  let found = false;
  mapNested(nested, prior, (item) => {
    found ||= [...nested.block.fields].some(([name, field]) => {
      const value = isObject(item) ? (item[name] ?? null) : null;
      return value !== null && (!field.computed || wasConfigured(field, value));
    });
    return item;
  });
  return found;
}
