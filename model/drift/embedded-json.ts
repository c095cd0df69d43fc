// Texts that hold JSON, which clouds hand back reformatted.
import { canonicalJson, parseJson } from "../json.ts";
import { isObject, mapMembers, member, type Value } from "../value.ts";

const POLICY_SETS = new Set(["Action", "NotAction", "Resource", "NotResource"]);

/** The same for texts that mean the same. Undefined unless the text is a JSON object or list. */
export function meaningOf(text: string): { rule: string; text: string } | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  let document: Value;
  try {
    document = parseJson(text);
  } catch {
    return undefined;
  }
  if (!isObject(document) || !(member(document, "Statement") ?? member(document, "bindings"))) {
    return { rule: "json-format", text: canonicalJson(document) };
  }
  const policy = mapMembers(document, (value, name) => {
    if (name === "Statement") return asSet(value, normaliseStatement);
    return name === "bindings" ? asSet(value, normaliseBinding) : value;
  });
  return { rule: "equivalent-policy", text: canonicalJson(policy) };
}

/** In an access policy a single value stands for a list of one, and neither order nor repeats count. */
function asSet(value: Value, normalise: (item: Value) => Value = (item) => item): Value {
  const items = new Map([value].flat().map((item) => [canonicalJson(normalise(item)), normalise(item)]));
  return [...items.keys()].sort().map((key) => items.get(key)!);
}

function normaliseStatement(statement: Value): Value {
  if (!isObject(statement)) return statement;
  return mapMembers({ Sid: "", ...statement }, (value, name) => {
    if (POLICY_SETS.has(name)) return asSet(value);
    if (name === "Condition") return eachMember(value, (tests) => eachMember(tests, (each) => asSet(each, asText)));
    if (name !== "Principal" && name !== "NotPrincipal") return value;
    return eachMember(value, (principals) => asSet(principals, asAccount));
  });
}

function normaliseBinding(binding: Value): Value {
  return eachMember(binding, (value, name) => (name === "members" ? asSet(value) : value));
}

function eachMember(value: Value, change: (value: Value, name: string) => Value): Value {
  return isObject(value) ? mapMembers(value, change) : value;
}

/** AWS stores `true` in a condition as `"true"`. */
function asText(value: Value): Value {
  return typeof value === "boolean" || typeof value === "number" ? String(value) : value;
}

/** AWS stores an account's id as the ARN of its root. */
function asAccount(principal: Value): Value {
  return typeof principal === "string" ? principal.replace(/^arn:aws[\w-]*:iam::(\d{12}):root$/, "$1") : principal;
}
