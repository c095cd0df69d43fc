// What `show -json` prints for a state. The tools need the providers to print it; its values do not.
import { KEY } from "../../../model/dependencies.ts";
import { type Attributes, isObject, mapMembers, member, type Value } from "../../../model/value.ts";
import { objectField, objectsField, textField } from "../fields.ts";
import { formatAddress, parseProvider } from "./address.ts";
import { isDynamic } from "./state-v4.ts";

const MODULE_STEP = new RegExp(String.raw`module\.[^.[]+${KEY}?`, "g");

type Module = { address?: string; resources?: Attributes[]; child_modules?: Module[] };

const shownBlocks = new WeakMap<Attributes, Attributes[]>();

/** Adds `values` to a state of version 4. What two states share, their `values` share. */
export function withShownValues(state: Attributes): Attributes {
  if (state.version !== 4 || !Array.isArray(state.resources)) return state;
  const root: Module = {};
  for (const block of objectsField(state, "resources")) {
    if (!shownBlocks.has(block))
      shownBlocks.set(
        block,
        objectsField(block, "instances").map((each) => show(block, each)),
      );
    const module = moduleAt(root, textField(block, "module") ?? "");
    module.resources ??= [];
    for (const entry of shownBlocks.get(block)!) module.resources.push(entry);
  }
  const outputs = mapMembers(objectField(state, "outputs") ?? {}, (output) => ({
    sensitive: false,
    ...(output as Attributes),
  }));
  return { ...state, values: { outputs, root_module: root } };
}

function moduleAt(root: Module, address: string): Module {
  let module = root;
  for (const [step] of address.matchAll(MODULE_STEP)) {
    const own = module.address ? `${module.address}.${step}` : step;
    module.child_modules ??= [];
    const children = module.child_modules;
    // A module's blocks lie together, so it is nearly always the last.
    module = children.findLast((child) => child.address === own) ?? children[children.push({ address: own }) - 1]!;
  }
  return module;
}

function show(block: Attributes, instance: Attributes): Attributes {
  const [module, mode, type, name] = ["module", "mode", "type", "name"].map((field) => textField(block, field));
  const { index_key: key, schema_version = 0, attributes, dependencies, deposed, status } = instance;
  const entry: Record<string, Value | undefined> = {
    address: formatAddress({ module, mode: mode ?? "managed", type: type!, name: name!, key }),
    mode,
    type,
    name,
    index: key,
    provider_name: parseProvider(textField(block, "provider"), type!).split("#")[0],
    schema_version,
    values: isObject(attributes)
      ? mapMembers(attributes, (value) => (isDynamic(value) ? member(value, "value")! : value))
      : {},
    depends_on: dependencies,
    tainted: status === "tainted" || undefined,
    deposed_key: deposed,
  };
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined)) as Attributes;
}
