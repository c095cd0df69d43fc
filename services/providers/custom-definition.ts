// What a user writes to manage their own infrastructure.
import type { Type } from "./schema.ts";

export interface CustomField {
  /** `"string"`, `"number"`, `"bool"`, `["list" | "set" | "map", T]` or `["object", {name: T}]`. */
  type: Type;
  required?: boolean;
  /** The provider sets it. A program can too only if it is also `optional`. */
  computed?: boolean;
  optional?: boolean;
  sensitive?: boolean;
  /** A change to it replaces the resource. */
  replaces?: boolean;
  default?: unknown;
  oneOf?: readonly (string | number)[];
  pattern?: RegExp;
  /** Bounds on a number, or on the length of a text or a list. */
  min?: number;
  max?: number;
  description?: string;
}

export type CustomFields = Record<string, CustomField>;

type ValueOf<T> = T extends "string"
  ? string
  : T extends "number"
    ? number
    : T extends "bool"
      ? boolean
      : T extends readonly ["list" | "set", infer Item]
        ? ValueOf<Item>[]
        : T extends readonly ["map", infer Item]
          ? Record<string, ValueOf<Item>>
          : T extends readonly ["object", infer Members]
            ? { [Name in keyof Members]: ValueOf<Members[Name]> }
            : unknown;

type AlwaysSet = { required: true } | { computed: true } | { default: unknown };

export type ValuesOf<Fields extends CustomFields> = {
  -readonly [Name in keyof Fields]: ValueOf<Fields[Name]["type"]> | (Fields[Name] extends AlwaysSet ? never : null);
};

/** What a program may give. */
export type InputsOf<Fields extends CustomFields> = {
  [Name in keyof Fields as Fields[Name] extends { required: true } ? Name : never]: ValueOf<Fields[Name]["type"]>;
} & {
  [Name in keyof Fields as Fields[Name] extends { optional: true }
    ? Name
    : Fields[Name] extends { required: true } | { computed: true }
      ? never
      : Name]?: ValueOf<Fields[Name]["type"]>;
};

type Stored<Fields extends CustomFields> = ValuesOf<Fields> & { id: string };
type Answer<T> = T | Promise<T>;

export interface CustomContext<Settings extends CustomFields = CustomFields> {
  settings: ValuesOf<Settings>;
  /** Aborts at the call's deadline. */
  signal: AbortSignal;
}

/** Every resource has an `id`. An answer may leave attributes out: they keep their values. */
export interface CustomResource<
  Fields extends CustomFields = CustomFields,
  Settings extends CustomFields = CustomFields,
> {
  schema: Fields;
  /** Gives null if it does not exist, and throws if it cannot tell. On an import only `id` is set. */
  read(current: Stored<Fields>, context: CustomContext<Settings>): Answer<Partial<Stored<Fields>> | null>;
  create(wanted: ValuesOf<Fields>, context: CustomContext<Settings>): Answer<Partial<Stored<Fields>> & { id: string }>;
  /** Without it, every change is a replacement. */
  update?(wanted: Stored<Fields>, context: CustomContext<Settings> & { current: Stored<Fields> }): Answer<unknown>;
  delete(current: Stored<Fields>, context: CustomContext<Settings>): Answer<unknown>;
}

export interface CustomProvider<
  Settings extends CustomFields = CustomFields,
  Types extends Record<string, CustomFields> = Record<string, CustomFields>,
> {
  name: string;
  settings?: Settings;
  resources: { [Name in keyof Types]: CustomResource<Types[Name], NoInfer<Settings>> };
}

/** Gives a custom provider its types. */
export function customProvider<const Settings extends CustomFields, const Types extends Record<string, CustomFields>>(
  definition: CustomProvider<Settings, Types>,
): CustomProvider<Settings, Types> {
  return definition;
}

const CUSTOM = "statetape.local/custom/";

/** How states name it. */
export function customSource({ name }: CustomProvider): string {
  return CUSTOM + name;
}

export function isCustom(source: string): boolean {
  return source.startsWith(CUSTOM);
}
