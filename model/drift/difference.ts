import type { Path } from "../path.ts";

export const CLASSES = ["real", "equivalent", "volatile", "explained", "ignored"] as const;
export type Class = (typeof CLASSES)[number];

export interface Ruling {
  class: Class;
  /** The name of the rule that decided. */
  rule: string;
  /** The children that explain it. `stack` is set for those of another stack. */
  by?: { address: string; stack?: string | undefined }[] | undefined;
}

/** Where a stored and an observed resource differ. It holds no value, so that values are redacted in their context. */
export interface Difference extends Ruling {
  /** In the observed resource; for a removed item, in the stored one. Empty if the whole resource is gone. */
  path: Path;
  /** The path in the stored resource, if a list has shifted. */
  storedPath?: Path | undefined;
  /** Set for a list's item that the other side has no counterpart of. */
  item?: "added" | "removed" | undefined;
}

export const REAL: Ruling = { class: "real", rule: "no-rule-applies" };

export function isReal(difference: Ruling): boolean {
  return difference.class === "real";
}
