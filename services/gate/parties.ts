// The resources that may conflict over a child: those of the planned graph, and their relatives in other stacks.
import { eq, sql } from "drizzle-orm";
import { asTerraform, terraformPath, terraformType } from "../../model/bridge/bridge.ts";
import type { Ownership } from "../../model/ownership/row.ts";
import { linksOf, ownershipsOf, SINGLE_OWNERS } from "../../model/ownership/table.ts";
import type { Plan, PlannedChange, Reference } from "../../model/plan.ts";
import { cloudIdOf, type RawResource, type Resource } from "../../model/resource.ts";
import { type Attributes, mapMembers, UNKNOWN } from "../../model/value.ts";
import { Pending } from "../../replay/pending.ts";
import { type Caller, canSee } from "../access/caller.ts";
import type { Core } from "../core.ts";
import type { StackView } from "../history/stack-view.ts";
import { slots } from "../history/tables.ts";
import { query } from "../log/database.ts";
import { Pacer } from "../pacer.ts";

/** A managed resource in Terraform's spelling. Its values are in clear, so only addresses may be reported. */
export interface Party extends Resource {
  /** Set on a resource of another stack. */
  stack?: string | undefined;
  action?: PlannedChange["action"] | undefined;
  isChanging?: boolean;
  before?: Resource | undefined;
  declared?: string[] | undefined;
}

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
  // A plan that is checked with no stack's name must not meet its own recorded resources.
  const known = new Set(prior.filter(cloudIdOf).map(identityOf));
  const accounts = accountsOf(prior);
  const found: Party[][] = [];
  const pacer = new Pacer();
  for (const name of core.history.stackNames().filter((name) => name !== stack)) {
    const read = (view: StackView): Party[] => {
      const { resources, sample } = currentResources(view, types);
      const theirs = accountsOf(sample);
      if (accounts.size > 0 && theirs.size > 0 && ![...theirs].some((account) => accounts.has(account))) return [];
      const label = (address: string) =>
        canSee(caller, name)
          ? { address: view.redactor.text(address), stack: name }
          : { address: "a resource", stack: "another stack" };
      return resources
        .filter((resource) => !known.has(identityOf(resource)))
        .map((resource) => ({ ...asTerraform(resource), ...label(resource.address) }));
    };
    found.push(await core.history.read(name, read));
    await pacer.pause();
  }
  return found.flat();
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

const ACCOUNT_SAMPLE = 50;

const typesEverIn = query((db) =>
  db
    .selectDistinct({ type: slots.type })
    .from(slots)
    .where(eq(slots.stream, sql.placeholder("stream"))),
);

function currentResources(view: StackView, types: Set<string>): { resources: RawResource[]; sample: RawResource[] } {
  const state = view.timeline.state();
  const everHad = typesEverIn(view.db).all({ stream: view.stream.id });
  const mayHave = everHad.some(({ type }) => types.has(terraformType(type)));
  if (!mayHave || !state || state.resources === null) return { resources: [], sample: [] };
  const snapshot = view.snapshot(state);
  const entries = [...snapshot.entries.values()];
  const resources = entries
    .filter(({ name }) => isParty(name) && types.has(terraformType(name.type)))
    .map((entry) => snapshot.resource(entry));
  const step = Math.ceil(entries.length / ACCOUNT_SAMPLE);
  const sample =
    resources.length === 0 ? [] : entries.filter((_, i) => i % step === 0).map((entry) => snapshot.resource(entry));
  return { resources, sample: [...sample, ...resources] };
}

/** IAM children name their parents, and each AWS account can have a role of the same name. */
function accountsOf(resources: Resource[]): Set<string> {
  return new Set(
    resources.flatMap(
      ({ mode, attributes: { arn } }) =>
        (mode === "managed" && typeof arn === "string" && /^arn:(?:[^:]*:){3}(\d{12}):/.exec(arn)?.[1]) || [],
    ),
  );
}

function identityOf(resource: Resource): string {
  return `${resource.type} ${resource.address} ${cloudIdOf(resource)}`;
}
