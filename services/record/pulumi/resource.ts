// One resource, as checkpoints, engine events and previews all write it.
import { nativePath, terraformType } from "../../../model/bridge/bridge.ts";
import type { Path } from "../../../model/path.ts";
import type { Mode, RawResource, ResourceName } from "../../../model/resource.ts";
import { marksOf } from "../../../model/secrets/hidden.ts";
import { type Attributes, isObject, type Value } from "../../../model/value.ts";
import { objectField, requiredText, textField, textsField } from "../fields.ts";
import { decode } from "./values.ts";

export const ROOT_TYPE = "pulumi:pulumi:Stack";
const PROVIDER_TYPE = "pulumi:providers:";

/** The `deposed` key of an old copy that awaits deletion. */
const PENDING_DELETE = "pending-delete";

/** Settings of a provider that are credentials, though their names do not give them away. */
const CREDENTIAL_SETTING = /kubeconfig|(?:key|auth|certificate|assertion|jwt|pem)$/i;

export function nameOf(state: Attributes): ResourceName {
  const address = requiredText(state, "urn", "a resource");
  const type = requiredText(state, "type", address);
  const mode: Mode = type.startsWith(PROVIDER_TYPE) ? "provider" : state.custom === true ? "managed" : "component";
  const reference = textField(state, "provider");
  // A reference is the provider's URN and then its id.
  const provider = mode === "provider" ? address : reference?.slice(0, reference.lastIndexOf("::"));
  return {
    address,
    deposed: state.delete === true ? PENDING_DELETE : undefined,
    type,
    mode,
    provider: provider ? providerAt(provider) : type.split(":")[0]!,
  };
}

/** A default provider's name holds its version. That is left out, so that an upgrade changes no resource. */
function providerAt(urn: string): string {
  const [, , types = "", ...rest] = urn.split("::");
  const [pack, name] = [types.slice(types.lastIndexOf(":") + 1), rest.join("::")];
  return /^default(?:_|$)/.test(name) ? pack : `${pack}#${name}`;
}

export interface Properties {
  values: Attributes;
  sensitive: Path[];
}

/** A resource's inputs or outputs, without the bookkeeping that providers keep among them. */
export function readProperties(state: Attributes, side: "inputs" | "outputs"): Properties {
  const { value, sensitive } = decode(objectField(state, side) ?? {});
  if (!isObject(value)) return { values: {}, sensitive: [] };
  for (const name in value) if (name.startsWith("__")) delete value[name];
  return { values: value, sensitive: sensitive.filter(([name]) => !String(name).startsWith("__")) };
}

/** Its attributes are its outputs, and those of its inputs that the provider does not give back. */
export function readResource(state: Attributes, name: ResourceName = nameOf(state)): RawResource {
  const [inputs, outputs] = [readProperties(state, "inputs"), readProperties(state, "outputs")];
  const { value: id } = decode(state.id || null);
  const attributes: Attributes = { ...inputs.values, ...outputs.values, ...(id !== null && { id }) };
  const { address, deposed, type, mode, provider } = name;
  return {
    address,
    deposed,
    type,
    mode,
    provider,
    attributes,
    dependencies: textsField(state, "dependencies").sort(),
    tainted: state.taint === true || state.pendingReplacement === true || undefined,
    sensitive: [...inputs.sensitive, ...outputs.sensitive, ...impliedMarks(state, name, attributes)],
  };
}

/** What is secret whether or not the file wraps it: old versions of Pulumi and of its providers wrapped nothing. */
function impliedMarks(state: Attributes, { type, mode }: ResourceName, attributes: Attributes): Path[] {
  const declared = textsField(state, "additionalSecretOutputs");
  const isCredential = (name: string, value: Value | undefined): boolean =>
    CREDENTIAL_SETTING.test(name) && value !== "true" && value !== "false" && typeof value !== "boolean";
  const settings = mode === "provider" ? Object.keys(attributes).filter((n) => isCredential(n, attributes[n])) : [];
  const wellKnown = marksOf({ type: terraformType(type), sensitive: [] }) as Path[];
  return [
    ...[...declared, ...settings, ...(Object.hasOwn(WELL_KNOWN, type) ? WELL_KNOWN[type]! : [])].map((name) => [name]),
    ...wellKnown.map((path) => nativePath({ type, attributes }, path)),
  ];
}

/** For the providers that the bridge does not cover. */
const WELL_KNOWN: Record<string, string[]> = {
  "kubernetes:core/v1:Secret": ["data", "stringData"],
  "random:index/randomPassword:RandomPassword": ["result", "bcryptHash"],
  "random:index/randomBytes:RandomBytes": ["base64", "hex"],
};
