import type { Path } from "../../model/path.ts";
import type { ResourceName } from "../../model/resource.ts";
import type { Attributes } from "../../model/value.ts";
import type { Instance, Provider } from "../providers/provider.ts";
import type { Schema } from "../providers/schema.ts";
import type { Declaration } from "./program/graph.ts";
import type { StoredObject } from "./state-file.ts";

export type Operation = "preview" | "up" | "refresh" | "destroy";

export type EngineAction = "no-op" | "create" | "update" | "replace" | "delete" | "forget" | "read";

/** What is to be done about a declaration, given its inputs as far as they are known. */
export interface Decision {
  action: EngineAction;
  /** As declared. */
  config: Attributes;
  /** What the provider planned from, which differs from `config` where changes are ignored. */
  effective: Attributes;
  /** Where the program's secrets lie. */
  marks: Path[];
  planned: Instance;
  /** Why it is replaced. */
  reason?: string;
}

/** One object's part in a run. It is brought up to date as the run goes on. */
export interface Change {
  name: ResourceName;
  action: EngineAction;
  provider: Provider;
  schema: Schema;
  /** As the state has it, perhaps under an earlier address. */
  stored?: StoredObject | undefined;
  /** `stored`, in the provider's current schema. */
  upgraded?: Instance | undefined;
  /** Its provider was asked about it. */
  refreshed?: boolean | undefined;
  /** What exists before the run changes it. */
  prior?: Instance | undefined;
  /** `prior` was found in the cloud, and is taken over. */
  importing?: boolean | undefined;
  /** Missing if the program no longer has it. */
  declaration?: Declaration | undefined;
  decision?: Decision | undefined;
  /** `prior` has been deleted, to make way for its replacement. */
  removed?: boolean | undefined;
  /** What exists once it has been applied. */
  result?: Instance | undefined;
}

/** A step whose intent was recorded, and whose result never was. */
export interface Doubt {
  address: string;
  deposed?: string | undefined;
  action: string;
  deployment: number;
}

export interface Preview {
  operation: Operation;
  time: number;
  changes: Change[];
  /** Objects in the state that need no provider to leave it: data sources, and `terraform_data`. */
  dropped: StoredObject[];
  /** As a state has them. They can hold unknown values. */
  outputs: Attributes;
}
