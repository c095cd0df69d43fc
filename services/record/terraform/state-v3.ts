import { Problem } from "../../../model/problem.ts";
import type { Attributes } from "../../../model/value.ts";
import { listField, objectField, objectsField, textField, textsField } from "../fields.ts";
import type { Listed, StateFormat } from "../state-format.ts";
import { formatAddress, parseProvider } from "./address.ts";
import { unflatten } from "./flatmap.ts";
import { readOutputs, readPosition } from "./state-header.ts";

/** Terraform up to 0.11. */
export const STATE_V3: StateFormat = {
  name: "terraform-3",
  shape: { modules: { resources: outlineEntry } },

  header({ outline, children }) {
    const isBackendRecord = "backend" in outline && children.every(({ piece }) => piece.children.length === 0);
    if (
      outline.version !== 3 ||
      isBackendRecord ||
      !("lineage" in outline || "serial" in outline || "modules" in outline)
    ) {
      return undefined;
    }
    listField(outline, "modules");
    const root = children.find(({ piece }) => textsField(piece.outline, "path").length <= 1);
    return { ...readPosition(outline), outputs: readOutputs(root?.piece.outline ?? {}) };
  },

  list({ piece: { outline }, key = "" }, module): Listed[] {
    const [, data, type, name, index] = /^(data\.)?([^.]+)\.([^.]+)(?:\.(\d+))?$/.exec(key) ?? [];
    if (!type || !name) throw new Problem("invalid", `"${key}" is not a resource's name`);
    const mode = data ? "data" : "managed";
    const path = textsField(module, "path").slice(1);
    const parts = { module: path.map((step) => `module.${step}`).join("."), mode, type, name };
    const address = formatAddress({ ...parts, key: index === undefined ? undefined : Number(index) });
    const provider = parseProvider(textField(outline, "provider"), type);
    return (outline.objects as Attributes[]).map((object) => {
      return { address, deposed: textField(object, "deposed"), type, mode, provider, identifiers: [object.id] };
    });
  },

  read(entry, { address, deposed, type, mode, provider }) {
    const object = objectsOf(entry).get(deposed)!;
    const module = /^(?:module\.[^.]+\.)*/.exec(address)![0];
    return {
      address,
      deposed,
      type,
      mode,
      provider,
      attributes: unflatten({ id: object.id ?? null, ...objectField(object, "attributes") }),
      dependencies: textsField(entry, "depends_on").map((other) => module + other.replace(/\.(?:\*|\d+)$/, "")),
      tainted: object.tainted === true || undefined,
      sensitive: [],
    };
  },
};

function outlineEntry(entry: Attributes): Attributes {
  listField(entry, "depends_on");
  const objects = Array.from(objectsOf(entry), ([deposed = null, object]) => {
    objectField(object, "attributes");
    return { deposed, id: object.id ?? null };
  });
  return { provider: entry.provider ?? null, objects };
}

/** By deposed key, numbered as Terraform numbers them when it upgrades the state. */
function objectsOf(entry: Attributes): Map<string | undefined, Attributes> {
  const objects = new Map<string | undefined, Attributes>();
  const primary = objectField(entry, "primary");
  if (primary) objects.set(undefined, primary);
  for (const [index, object] of objectsField(entry, "deposed").entries()) {
    objects.set((index + 1).toString(16).padStart(8, "0"), object);
  }
  return objects;
}
