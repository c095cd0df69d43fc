import type { Path } from "./path.ts";
import type { Attributes } from "./value.ts";

export const MODES = ["managed", "data", "component", "provider"] as const;
export type Mode = (typeof MODES)[number];

/** What names a resource within one state. */
export interface ResourceName {
  /** A Terraform instance address, or a Pulumi URN. */
  address: string;
  /** Marks an old object that awaits deletion. It shares its address with the current one. */
  deposed?: string | undefined;
  type: string;
  mode: Mode;
  /** The provider's source and, after a `#`, its alias: `registry.terraform.io/hashicorp/aws#us`. */
  provider: string;
}

export interface Resource extends ResourceName {
  attributes: Attributes;
  /** Addresses that it depends on. Terraform's have no instance keys, so one can stand for many resources. */
  dependencies: string[];
  tainted?: boolean | undefined;
}

/** A resource as its file has it, secrets in clear. It is redacted before anyone sees it. */
export interface RawResource extends Resource {
  /** The values that the file marks as sensitive. */
  sensitive: Path[];
}

/** Unique within a state. */
export function keyOf({ address, deposed }: Pick<ResourceName, "address" | "deposed">): string {
  return deposed === undefined ? address : `${address} (deposed ${deposed})`;
}

/** The id that the cloud knows it by, if it has one. `random_password` and others use a placeholder. */
export function cloudIdOf({ attributes: { id } }: Pick<Resource, "attributes">): string | undefined {
  return typeof id === "string" && !PLACEHOLDER_IDS.has(id) ? id : undefined;
}

const PLACEHOLDER_IDS = new Set(["", "-", "none"]);

/** What happened to a resource between two states. `forget` leaves the state but still exists in the cloud. */
export const ACTIONS = ["create", "update", "replace", "move", "delete", "forget"] as const;
export type Action = (typeof ACTIONS)[number];

/** One resource's change. A move has a different address on each side, and may change attributes too. */
export interface Change<R extends ResourceName = Resource> {
  action: Action;
  before?: R | undefined;
  after?: R | undefined;
}
