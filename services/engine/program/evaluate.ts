import { formatPath, isWithin, type Path } from "../../../model/path.ts";
import { Problem } from "../../../model/problem.ts";
import { type Attributes, BigNumber, isObject, member, UNKNOWN, Unknown, type Value } from "../../../model/value.ts";
import { numberFrom } from "../../providers/codec.ts";
import { holdsUnknown, suggest } from "../../providers/coerce.ts";
import { interruptAfter } from "../../providers/deadline.ts";
import { thrownBy } from "../../providers/load-module.ts";
import { type Expression, expressionOf, outputOf } from "./output.ts";

const MAX_DEPTH = 100;
const TRANSFORM_SECONDS = 10;

/** Where a transform did not return. It may be shared by thousands of resources, so no other is tried there. */
const stuck = new WeakSet<Scope>();

/** A value, and the parts of it that are secret. */
export interface Marked<T extends Value = Value> {
  value: T;
  secrets: Path[];
}

/** Gives a resource's attributes, as far as they are known. */
export type Scope = (address: string) => Marked<Attributes>;

/** A copy of what a program gave, which it can no longer change. The resources that it refers to are added to `uses`. */
export function capture(input: unknown, uses: Set<string>, path: Path = []): unknown {
  const refuse = (cause: string): never => {
    throw new Problem("invalid", path.length > 0 ? `${formatPath(path.slice(0, 10))}: ${cause}` : cause);
  };
  const expression = expressionOf(input);
  if (expression?.kind === "reference") {
    uses.add(expression.address);
    return input;
  }
  if (expression) return outputOf({ ...expression, input: capture(expression.input, uses, path) });
  if (input === undefined || input === null) return null;
  if (typeof input === "bigint") return numberFrom(String(input));
  if (typeof input === "number" && !Number.isFinite(input)) refuse(`${input} cannot be stored`);
  if (["string", "number", "boolean"].includes(typeof input) || input instanceof BigNumber) return input;
  if (path.length === MAX_DEPTH) refuse("it is nested too deeply, or contains itself");
  if (Array.isArray(input)) return Array.from(input, (item, index) => capture(item, uses, [...path, index]));
  if (![Object.prototype, null].includes(Object.getPrototypeOf(input)))
    refuse(`a ${(input as object).constructor.name} is not a value`);
  return Object.fromEntries(
    Object.entries(input as object).map(([name, item]) => [name, capture(item, uses, [...path, name])]),
  );
}

/** `input` comes from `capture`. */
export function evaluate(input: unknown, scope: Scope): Marked {
  const expression = expressionOf(input);
  if (expression) return evaluateExpression(expression, scope);
  const secrets: Path[] = [];
  const part = (item: unknown, key: string | number): Value => {
    const inner = evaluate(item, scope);
    for (const path of inner.secrets) secrets.push([key, ...path]);
    return inner.value;
  };
  if (Array.isArray(input)) return { value: input.map(part), secrets };
  if (!isObject(input)) return { value: input as Value, secrets };
  return { value: Object.fromEntries(Object.entries(input).map(([name, item]) => [name, part(item, name)])), secrets };
}

function evaluateExpression(expression: Expression, scope: Scope): Marked {
  if (expression.kind === "reference") return pick(scope(expression.address), expression.path, expression.address);
  const input = evaluate(expression.input, scope);
  if (expression.kind === "secret") return { value: input.value, secrets: [[]] };
  if (expression.kind === "member") return pick(input, [expression.key], "an output");
  const inherited = input.secrets.length > 0 ? [[]] : [];
  if (holdsUnknown(input.value)) return { value: UNKNOWN, secrets: inherited };
  if (stuck.has(scope)) throw overrun();
  const late = (): Problem => {
    stuck.add(scope);
    return overrun();
  };
  const transform = (): unknown => expression.transform(capture(input.value, new Set()) as never);
  let made: unknown;
  try {
    made = expression.mayLoop ? interruptAfter(TRANSFORM_SECONDS, late, transform) : transform();
  } catch (error) {
    if (stuck.has(scope)) throw error;
    // The message could quote the input, and a secret one may be too short or too changed to be recognised.
    throw thrownBy(
      "an output's transform",
      error,
      inherited.length > 0 ? "it threw while it held a secret" : undefined,
    );
  }
  const result = evaluate(capture(made, new Set()), scope);
  return inherited.length > 0 ? { value: result.value, secrets: inherited } : result;
}

function overrun(): Problem {
  return new Problem("invalid", `a function in .apply(…) did not return within ${TRANSFORM_SECONDS} s`);
}

function pick({ value: root, secrets }: Marked, path: Path, subject: string): Marked {
  let value = root;
  for (const [depth, key] of path.entries()) {
    if (value instanceof Unknown) break;
    const next = Array.isArray(value) ? (typeof key === "number" ? value[key] : undefined) : member(value, String(key));
    if (next === undefined) {
      const hint =
        depth === 0 && isObject(value) && secrets.every((at) => at.length > 0)
          ? suggest(String(key), Object.keys(value))
          : "";
      throw new Problem("invalid", `${subject} has no ${formatPath(path.slice(0, depth + 1))}${hint}`);
    }
    value = next;
  }
  const [wanted, marks] = [path.map(String), secrets.map((at) => ({ at, steps: at.map(String) }))];
  if (marks.some(({ steps }) => isWithin(wanted, steps))) return { value, secrets: [[]] };
  return {
    value,
    secrets: marks.filter(({ steps }) => isWithin(steps, wanted)).map(({ at }) => at.slice(path.length)),
  };
}
