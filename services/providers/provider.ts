import type { Path } from "../../model/path.ts";
import { Problem } from "../../model/problem.ts";
import type { Attributes } from "../../model/value.ts";
import { suggest } from "./coerce.ts";
import type { Block, Schema } from "./schema.ts";

export type ResourceMode = "managed" | "data";

/** One object in the cloud, as its provider describes it. */
export interface Instance {
  attributes: Attributes;
  /** The provider's own notes, in base64. */
  private?: string | undefined;
}

export interface Planned extends Instance {
  /** The attributes that cannot change in place. They may be unchanged. */
  replaces: Path[];
}

export interface Applied {
  /** What exists now, even after an error. */
  instance?: Instance | undefined;
  error?: ProviderError | undefined;
}

export interface Schemas {
  settings: Block;
  types(mode: ResourceMode): Iterable<string>;
  find(mode: ResourceMode, type: string): Schema | undefined;
}

/** A configured provider: a plugin, or a custom one. Values have the shape that a state file gives them. */
export interface Provider {
  readonly schemas: Schemas;
  /** False once it has exited or been closed. */
  readonly alive: boolean;
  /** Brings an instance from a version 4 state up to the current schema. */
  upgrade(type: string, stored: Attributes): Promise<Instance>;
  /** Undefined if it no longer exists. */
  read(type: string, current: Instance): Promise<Instance | undefined>;
  /** Undefined if nothing has this id. */
  import(type: string, id: string): Promise<Instance | undefined>;
  readData(type: string, config: Attributes): Promise<Attributes>;
  validate(mode: ResourceMode, type: string, config: Attributes): Promise<void>;
  plan(type: string, prior: Instance | undefined, config: Attributes): Promise<Planned>;
  /** Deletes `prior` when there is no `change`. It throws only when the outcome is not known. */
  apply(
    type: string,
    prior: Instance | undefined,
    change?: { planned: Instance; config: Attributes },
  ): Promise<Applied>;
  close(): Promise<void>;
}

/** What a provider said was wrong. Unlike other problems, its message can quote values: scrub it before it is shown. */
export class ProviderError extends Problem {
  constructor(message: string) {
    super("invalid", message);
  }
}

/** The provider gave no answer: it exited, or missed its deadline. */
export class NoAnswer extends Problem {
  constructor(message: string) {
    super("unavailable", message);
  }
}

export function schemaOf(schemas: Schemas, mode: ResourceMode, type: string): Schema {
  const schema = schemas.find(mode, type);
  if (schema) return schema;
  const noun = mode === "data" ? "data source" : "resource type";
  throw new Problem("invalid", `the provider has no ${noun} ${type}${suggest(type, schemas.types(mode))}`);
}

/** They lie on the machine that made them, and no credentials are needed to see them. */
export const LOCAL_TYPES: ReadonlySet<string> = new Set(["local_file", "local_sensitive_file"]);
