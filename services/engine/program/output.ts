import type { Path } from "../../../model/path.ts";

/** Not a class, because a program can be given another copy of this module than the engine has. */
const EXPRESSION: unique symbol = Symbol.for("statetape.expression");

/** How a value follows from others, once they are known. */
export type Expression =
  | { kind: "reference"; address: string; path: Path }
  | { kind: "transform"; input: unknown; transform(value: never): unknown; mayLoop?: true }
  | { kind: "member"; input: unknown; key: string | number }
  | { kind: "secret"; input: unknown };

interface Deferred<T> {
  readonly [EXPRESSION]: () => T;
}

interface Transformable<T> extends Deferred<T> {
  /** `transform` runs once the value is known, perhaps more than once. What it makes from a secret is secret. */
  apply<U>(transform: (value: T) => U): Output<Resolved<U>>;
}

/** What the members of a value with no generated types look like. */
// biome-ignore lint/suspicious/noExplicitAny: without a schema, any attribute may exist and have any type
export type Untyped = any;

/** A value that a resource will have. Its members are outputs too. */
export type Output<T> = 0 extends 1 & T
  ? Untyped
  : Transformable<T> &
      ([T] extends [readonly (infer Item)[]]
        ? { readonly [index: number]: Output<Item> }
        : [T] extends [object]
          ? { readonly [Name in keyof T]-?: Output<T[Name]> }
          : unknown);

/** A value, in which any part can be an output. `null` and `undefined` mean "not set". */
export type Input<T> =
  | Deferred<T | null | undefined>
  | (T extends readonly (infer Item)[]
      ? readonly (Input<Item> | null | undefined)[]
      : T extends object
        ? Inputs<T>
        : T);

export type Inputs<T> = {
  readonly [Name in keyof T]:
    | Input<NonNullable<T[Name]>>
    | (undefined extends T[Name] ? null | undefined : string extends Name ? null | undefined : never);
};

type Resolved<T> =
  T extends Deferred<infer U> ? U : T extends object ? { -readonly [K in keyof T]: Resolved<T[K]> } : T;

/** One output from a list or an object of them. */
export function all<const T extends readonly unknown[] | Record<string, unknown>>(inputs: T): Output<Resolved<T>> {
  return outputOf({ kind: "transform", input: inputs, transform: (value) => value });
}

/** Marks a value as secret, and all that is made from it. */
export function secret<T>(input: T): Output<Resolved<T>> {
  return outputOf({ kind: "secret", input });
}

/** A template literal that can hold outputs. */
export function interpolate(texts: TemplateStringsArray, ...inputs: unknown[]): Output<string> {
  return concat(texts.flatMap((text, index) => (index < inputs.length ? [text, inputs[index]] : [text])));
}

export function concat(inputs: unknown): Output<string> {
  const textOf = (part: unknown): string => {
    const text = typeof part === "object" ? (part as { digits?: unknown } | null)?.digits : String(part);
    if (typeof text !== "string") throw new Error("only text, numbers and booleans can be joined into text");
    return text;
  };
  return outputOf({ kind: "transform", input: inputs, transform: (parts: unknown[]) => parts.map(textOf).join("") });
}

export function expressionOf(value: unknown): Expression | undefined {
  return typeof value === "object" ? (value as { [EXPRESSION]?: Expression } | null)?.[EXPRESSION] : undefined;
}

export function outputOf(expression: Expression): Untyped {
  const output: unknown = new Proxy(
    {},
    {
      get(_, name) {
        if (name === EXPRESSION) return expression;
        if (name === "apply")
          return (transform: () => unknown) => outputOf({ kind: "transform", input: output, transform, mayLoop: true });
        if (name === Symbol.toPrimitive || name === Symbol.iterator || name === "toJSON") return misused;
        // Without `then`, an output can be returned from an async function.
        if (typeof name === "symbol" || name === "then") return undefined;
        const key = /^(?:0|[1-9]\d*)$/.test(name) ? Number(name) : name;
        const isReference = expression.kind === "reference";
        return outputOf(
          isReference ? { ...expression, path: [...expression.path, key] } : { kind: "member", input: output, key },
        );
      },
      ownKeys: misused,
    },
  );
  return output;
}

function misused(): never {
  throw new Error("an output has no value yet; use it in .apply(…), all(…) or interpolate`…`");
}
