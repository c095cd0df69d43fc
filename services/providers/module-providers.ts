// A provider block inside a module has settings of its own, though the model names it like the root's.
import { StateFile, type StoredObject } from "../engine/state-file.ts";
import { textField } from "../record/fields.ts";
import type { Entry, Snapshot } from "../record/snapshot.ts";
import { STATE_V4 } from "../record/terraform/state-v4.ts";

/** The module that configures an object's provider, unless the root does. */
export function providerModuleOf({ block, instance }: StoredObject): string | undefined {
  const reference = textField(instance, "provider") ?? textField(block, "provider") ?? "";
  return /^(module\..+)\.provider[[.]/.exec(reference)?.[1];
}

/** The same for a snapshot's entries. Few states have such a provider, and only those are parsed whole. */
export function providerModulesIn(snapshot: Snapshot): (entry: Entry) => string | undefined {
  if (!snapshot.format.name.startsWith("terraform-") || !snapshot.bytes.includes(".provider")) return () => undefined;
  const state = snapshot.format === STATE_V4 ? new StateFile(snapshot.bytes.toString()) : undefined;
  return (entry) =>
    providerModuleOf(state?.objects.get(entry.name.key) ?? { block: {}, instance: snapshot.item(entry) });
}
