import type { Attributes } from "../../../model/value.ts";
import type { StateFormat } from "../state-format.ts";
import { readPosition } from "./state-header.ts";
import { STATE_V3 } from "./state-v3.ts";
import { STATE_V4 } from "./state-v4.ts";

const ENCRYPTED: StateFormat = {
  name: "opentofu-encrypted",
  shape: {},
  header({ outline }) {
    if (!outline.encryption_version || typeof outline.encrypted_data !== "string") return undefined;
    return { ...readPosition(outline), opaque: true, outputs: { values: {}, sensitive: [] } };
  },
  list: () => [],
  read: () => {
    throw new Error("an encrypted state lists no resources to read");
  },
};

export const TERRAFORM_FORMATS: StateFormat[] = [ENCRYPTED, STATE_V4, STATE_V3];

export function isPlan(document: Attributes): boolean {
  return (
    "format_version" in document &&
    ["planned_values", "resource_changes", "resource_drift", "errored", "configuration"].some(
      (name) => name in document,
    )
  );
}

/** Says what a JSON document is, when it is no state. */
export function explainNonState(document: Attributes): string {
  if (isPlan(document)) return "it is a plan, not a state";
  if ("format_version" in document) {
    return "it is the output of `show -json`, which has no serial or lineage; use the state file, or `state pull`";
  }
  if ("backend" in document) return "it holds a working folder's backend settings, not a state; use `state pull`";
  if (typeof document.version === "number" && "serial" in document) {
    return `it is a state of version ${document.version}; versions 3 and 4 can be read`;
  }
  return "it is not a Terraform, OpenTofu or Pulumi state";
}
