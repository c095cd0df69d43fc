// Exports and checkpoints. Every version holds the same list of resources, under a different wrapper.
import { Problem } from "../../../model/problem.ts";
import { type Attributes, isObject } from "../../../model/value.ts";
import { listField, objectField, requiredText, timeField } from "../fields.ts";
import type { Items, Piece, Shape } from "../piece.ts";
import { type Listed, MAY_EXIST, type PendingOperation, type StateFormat } from "../state-format.ts";
import { nameOf, ROOT_TYPE, readProperties, readResource } from "./resource.ts";
import { CIPHERTEXT } from "./values.ts";

const NEWEST_VERSION = 4;
const PENDING = "pending_operations";
const ACTIONS: Record<string, string> = { creating: "create", updating: "update", deleting: "delete", reading: "read" };

const resources: Items = Object.assign(outlineResource, { noise: CIPHERTEXT, reordered: true });
const DEPLOYMENT: Shape = { resources, [PENDING]: outlineOperation };

const STATE: StateFormat = {
  name: "pulumi",
  shape: { deployment: DEPLOYMENT, checkpoint: { latest: DEPLOYMENT }, latest: DEPLOYMENT },
  standalone: true,

  header(root) {
    if (!isState(root.outline)) return undefined;
    const { version } = root.outline;
    if (typeof version === "number" && version > NEWEST_VERSION) {
      throw new Problem("invalid", `it is a Pulumi state of version ${version}; up to ${NEWEST_VERSION} can be read`);
    }
    const { outline, children } = deploymentIn(root);
    for (const list of ["resources", PENDING]) listField(outline, list);
    const stack = children.find(({ piece }) => piece.outline.type === ROOT_TYPE)?.piece.outline ?? {};
    const pending = children.filter(({ member }) => member === PENDING).map(({ piece }) => pendingOf(piece.outline));
    return {
      time: timeField(objectField(outline, "manifest") ?? outline, "time"),
      outputs: readProperties(stack, "outputs"),
      pending,
    };
  },

  list({ piece: { outline }, member }): Listed[] {
    const listed = { ...nameOf(outline), identifiers: outline.identifiers as string[] };
    if (member !== PENDING) return [listed];
    // The subject of any other operation is among the resources too.
    return outline.operation === "creating" ? [{ ...listed, deposed: MAY_EXIST }] : [];
  },

  read: (item, name) => readResource("urn" in item ? item : (item.resource as Attributes), name),
};

export const PULUMI_FORMATS: StateFormat[] = [STATE];

function isState({ version, deployment, checkpoint, latest, stack, target }: Attributes): boolean {
  if (isObject(deployment) || isObject(checkpoint)) return typeof version === "number";
  return isObject(latest) && typeof (stack ?? target) === "string";
}

/** A stack that has never been updated has no deployment, and its wrapper then stands for an empty one. */
function deploymentIn(wrapper: Piece): Piece {
  const inner = wrapper.children.find(({ piece }) => !piece.isItem);
  return inner ? deploymentIn(inner.piece) : wrapper;
}

function outlineResource(state: Attributes): Attributes {
  for (const name of ["dependencies", "additionalSecretOutputs"]) listField(state, name);
  const { urn = null, type = null, custom = null, provider = null, id } = state;
  const outputs = objectField(state, "outputs") ?? {};
  objectField(state, "inputs");
  const identifiers = [id, outputs.arn].filter((text) => typeof text === "string");
  return {
    urn,
    type,
    custom,
    provider,
    delete: state.delete ?? null,
    identifiers,
    ...(type === ROOT_TYPE && { outputs }),
  };
}

function outlineOperation(operation: Attributes): Attributes {
  const outline = outlineResource(objectField(operation, "resource") ?? {});
  return { ...outline, operation: requiredText(operation, "type", "a pending operation") };
}

function pendingOf(outline: Attributes): PendingOperation {
  const operation = outline.operation as string;
  return {
    address: nameOf(outline).address,
    action: Object.hasOwn(ACTIONS, operation) ? ACTIONS[operation]! : operation,
  };
}
