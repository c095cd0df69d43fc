import type { Path } from "../../model/path.ts";
import type { RawResource, ResourceName } from "../../model/resource.ts";
import type { Attributes } from "../../model/value.ts";
import type { Child, Piece, Shape } from "./piece.ts";

export interface Outputs {
  values: Attributes;
  sensitive: Path[];
}

/** An operation that the tool began, and whose end it never saw. */
export interface PendingOperation {
  address: string;
  action: string;
}

/** The `deposed` key of a resource whose creation is pending. */
export const MAY_EXIST = "may-exist";

export interface StateHeader {
  serial?: number | undefined;
  lineage?: string | undefined;
  /** When it was written, if the file says. */
  time?: number | undefined;
  /** Encrypted: it can be stored and ordered, but not looked into. */
  opaque?: boolean | undefined;
  outputs: Outputs;
  pending?: PendingOperation[] | undefined;
}

/** A resource that an item holds. */
export interface Listed extends ResourceName {
  /** Its id and ARN, by which a value that merely refers to it is known to be public. */
  identifiers: unknown[];
}

/** How one tool's state files are laid out. */
export interface StateFormat {
  /** Stored in the log, so it must never change. */
  name: string;
  /** The top-level members that lead to its items. No two formats share one. */
  shape: Shape;
  /** Each item names itself in full, without its container. Names may then repeat, and are told apart by number. */
  standalone?: boolean;
  /** Undefined if the document is in some other format. */
  header(root: Piece): StateHeader | undefined;
  /** The resources in an item, from its outline and its container's. */
  list(item: Child, container: Attributes): Listed[];
  read(item: Attributes, name: ResourceName): RawResource;
}
