// The resources that may conflict over a child: those of the planned graph, and their relatives in other stacks.
import { asTerraform, terraformPath, terraformType } from "../../model/bridge/bridge.ts";
import type { Ownership } from "../../model/ownership/row.ts";
import { linksOf, ownershipsOf, SINGLE_OWNERS } from "../../model/ownership/table.ts";
import type { Plan, PlannedChange, Reference } from "../../model/plan.ts";
import type { RawResource, Resource } from "../../model/resource.ts";
import { type Attributes, mapMembers, UNKNOWN } from "../../model/value.ts";
import { Pending } from "../../replay/pending.ts";
import { type Caller, canSee } from "../access/caller.ts";
import type { Core } from "../core.ts";
import { askOtherStacks, resourcesOf } from "../drift/relatives.ts";
import type { Snapshot } from "../record/snapshot.ts";

/** A managed resource in Terraform's spelling. Its values are in clear, so only addresses may be reported. */
export interface Party extends Resource {
  /** Set on a resource of another stack. */
  stack?: string | undefined;
  action?: PlannedChange["action"] | undefined;
  isChanging?: boolean;
  before?: Resource | undefined;
  declared?: string[] | undefined;
}

const SAMPLE_SIZE = 50;
const UNSEEN = { address: "a resource", stack: "another stack" };
const SINGLE_TYPES = new Set(SINGLE_OWNERS.map(({ type }) => type));

export function isParty({ type, mode, deposed }: Pick<Resource, "type" | "mode" | "deposed">): boolean {
  const name = terraformType(type);
  return (
    mode === "managed" &&
    deposed === undefined &&
    (ownershipsOf(name).length > 0 || linksOf(name).length > 0 || SINGLE_TYPES.has(name))
  );
}

export function plannedParties(plan: Plan, planned: RawResource[]): Party[] {
  const changes = new Map(plan.changes.filter(isParty).map((change) => [change.address, change]));
  return planned.filter(isParty).map((resource) => {
    const { action, before, declared, references = {} } = changes.get(resource.address) ?? {};
    return {
      ...asTerraform({ ...resource, attributes: joinable(resource, references) }),
      action,
      isChanging: action === "create" || action === "update" || action === "replace",
      before: before && asTerraform(before),
      declared: declared?.map((name) => String(terraformPath(resource, [name])[0])),
    };
  });
}

/** While a parent's id is unknown, the name of the attribute that will hold it joins its children to it. */
function joinable({ address, type, attributes }: Resource, references: Record<string, Reference>): Attributes {
  return mapMembers(attributes, (value, name) => {
    if (value instanceof Pending) return value.name;
    if (value !== UNKNOWN) return value;
    const reference = references[name];
    if (linksOf(type).some(([, { pointer, target }]) => pointer === name && target === reference?.attribute)) {
      return `${reference!.address}.${reference!.attribute}`;
    }
    const isOwnId = (name === "id" || name === "arn") && ownershipsOf(type).length > 0;
    return isOwnId ? `${address}.${name}` : UNKNOWN;
  });
}

/** The current resources of other stacks that could be a child, a parent or a rival of one of `own`. */
export async function foreignParties(
  core: Core,
  caller: Caller,
  stack: string | undefined,
  own: Party[],
  prior: RawResource[],
): Promise<Party[]> {
  const types = new Set(own.flatMap(relatedTypes));
  if (types.size === 0) return [];
  const accounts = accountsOf(prior);
  // A plan that is checked with no stack's name must not meet its own recorded resources.
  const search = { stack: stack ?? "", types, time: core.now(), own: stack === undefined ? prior.filter(isParty) : [] };
  return askOtherStacks(core.history, search, (view, state): Party[] => {
    const theirs = accountsOf(sampleOf(view.snapshot(state)));
    if (accounts.size > 0 && theirs.size > 0 && ![...theirs].some((account) => accounts.has(account))) return [];
    const { name } = view.stream;
    return resourcesOf(view, state, types).map((resource) => ({
      ...resource,
      ...(canSee(caller, name) ? { address: view.redactor.text(resource.address), stack: name } : UNSEEN),
    }));
  });
}

function relatedTypes({ type, isChanging, declared }: Party): string[] {
  const mayRemove = ({ kind, attribute }: Ownership): boolean =>
    kind !== "reflected" && (isChanging || kind === "listed" || declared?.includes(attribute) === true);
  return [
    ...ownershipsOf(type)
      .filter(mayRemove)
      .flatMap(({ children }) => children.map((link) => link.type)),
    // Only a parent of this kind is known, from its state alone, to remove what it does not list.
    ...linksOf(type).flatMap(([{ kind, parents }]) => (kind === "listed" ? parents : [])),
    ...(SINGLE_TYPES.has(type) ? [type] : []),
  ];
}

function sampleOf(snapshot: Snapshot): Resource[] {
  const step = Math.ceil(snapshot.entries.size / SAMPLE_SIZE);
  return [...snapshot.entries.values()].filter((_, i) => i % step === 0).map((entry) => snapshot.resource(entry));
}

/** IAM children name their parents, and each AWS account can have a role of the same name. */
export function accountsOf(resources: Resource[]): Set<string> {
  return new Set(
    resources.flatMap(
      ({ mode, attributes: { arn } }) =>
        (mode === "managed" && typeof arn === "string" && /^arn:(?:[^:]*:){3}(\d{12}):/.exec(arn)?.[1]) || [],
    ),
  );
}
