// A version 4 state that can be edited one object at a time. Whatever the engine does not know in it is kept.
import { randomUUID } from "node:crypto";
import { parseJson, stringifyJson } from "../../model/json.ts";
import { Problem } from "../../model/problem.ts";
import { keyOf, type ResourceName } from "../../model/resource.ts";
import type { Attributes } from "../../model/value.ts";
import { objectField, objectsField, textField } from "../record/fields.ts";
import { formatAddress, parseProvider } from "../record/terraform/address.ts";

/** The release whose format is written. */
const WRITER = "1.11.0";

/** One instance, with its block's members: `module`, `mode`, `type`, `name` and `provider`. */
export interface StoredObject {
  block: Attributes;
  instance: Attributes;
}

export type Edit = { put: StoredObject } | { remove: string } | { outputs: Attributes };

export class StateFile {
  /** By `keyOf`. */
  readonly objects = new Map<string, StoredObject>();
  outputs: Attributes;
  readonly #header: Attributes;

  constructor(text: string | undefined) {
    const fresh = { version: 4, terraform_version: WRITER, serial: 0, lineage: randomUUID() };
    this.#header = text === undefined ? fresh : (parseJson(text.trimStart()) as Attributes);
    if (this.#header.version !== 4)
      throw new Problem(
        "invalid",
        "the engine needs a Terraform state of version 4, and the stack's is encrypted, older or Pulumi's",
      );
    this.outputs = objectField(this.#header, "outputs") ?? {};
    for (const resource of objectsField(this.#header, "resources")) {
      const { instances: _, ...block } = resource;
      for (const instance of objectsField(resource, "instances")) this.edit({ put: { block, instance } });
    }
  }

  edit(edit: Edit): void {
    if ("put" in edit) this.objects.set(keyOf(nameOfObject(edit.put)), edit.put);
    else if ("remove" in edit) this.objects.delete(edit.remove);
    else this.outputs = edit.outputs;
  }

  /** The state that follows the one that was read. */
  print(): string {
    const blocks = new Map<string, { block: Attributes; instances: Attributes[] }>();
    for (const { block, instance } of this.objects.values()) {
      const address = addressOf(block, null);
      const instances = blocks.get(address)?.instances ?? [];
      instances.push(instance);
      blocks.set(address, { block, instances });
    }
    const resources = [...blocks]
      .sort(([a], [b]) => compare(a, b))
      .map(([, { block, instances }]) => ({ ...block, instances: instances.sort(byKey) }));
    const serial = Number(this.#header.serial ?? 0) + 1;
    return `${stringifyJson({ ...this.#header, serial, outputs: this.outputs, resources })}\n`;
  }
}

export function nameOfObject({ block, instance }: StoredObject): ResourceName {
  const type = block.type as string;
  return {
    address: addressOf(block, instance.index_key ?? null),
    deposed: textField(instance, "deposed") || undefined,
    type,
    mode: block.mode === "data" ? "data" : "managed",
    provider: parseProvider(textField(instance, "provider") ?? textField(block, "provider"), type),
  };
}

function addressOf(block: Attributes, key: Attributes[string]): string {
  const { mode, type, name } = block as Record<"mode" | "type" | "name", string>;
  return formatAddress({ module: textField(block, "module"), mode, type, name, key });
}

function byKey(a: Attributes, b: Attributes): number {
  return compare(a.index_key ?? "", b.index_key ?? "") || compare(a.deposed ?? "", b.deposed ?? "");
}

function compare<T>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
