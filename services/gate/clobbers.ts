// Finds, in a plan, the resources that would undo each other's work. A plan shows what a state cannot: what a parent
// declares, and what its refreshed list held.
import { append } from "../../model/groups.ts";
import { type Child, declaredBy, inlineChildren, isKnown, standaloneChildren } from "../../model/ownership/children.ts";
import { type Lookup, lookupIn } from "../../model/ownership/lookup.ts";
import type { Ownership } from "../../model/ownership/row.ts";
import { ownershipsOf, SINGLE_OWNERS } from "../../model/ownership/table.ts";
import { parsePath, valueAt } from "../../model/path.ts";
import type { Resource } from "../../model/resource.ts";
import { equal, isEmpty, member, UNKNOWN } from "../../model/value.ts";
import { plural } from "../cli/text.ts";
import type { Party } from "./parties.ts";

export interface Clobber {
  address: string;
  verdict: "fail" | "unknown";
  message: string;
  chain: string[];
  introduced: boolean;
}

/** Blocks that stay in the cloud when the last of them leaves the program. */
const LINGERING = ["ingress", "egress", "route", "security_rule"];

/** One finding for each of the plan's resources that is party to a conflict. */
export function findClobbers(parties: Party[], prior: Resource[]): { findings: Clobber[]; notes: string[] } {
  const lookup = lookupIn(parties);
  const everDeclared = lookupIn([...parties, ...prior]);
  const attributes = parties.flatMap((parent) =>
    ownershipsOf(parent.type).flatMap((row) => (row.kind === "reflected" ? [] : [{ parent, row }])),
  );
  const undeclared = attributes
    .map(({ parent, row }) => ({ parent, row, count: countUndeclared(parent, row, everDeclared) }))
    .filter(({ count }) => count > 0);
  const all = [
    ...attributes.flatMap(({ parent, row }) => checkParent(parent, row, lookup)),
    ...undeclared.flatMap(({ parent, row }) => doubtOwner(parent, row, lookup)),
    ...checkSingleOwners(parties),
  ];
  const byAddress = new Map<string, Clobber[]>();
  for (const clobber of all) append(byAddress, clobber.address, clobber);
  return {
    findings: [...byAddress.values()].map(merge),
    notes: undeclared.map(
      ({ parent, row, count }) =>
        `${parent.address} has ${plural(count, "entry", "entries")} in ${row.attribute} that nothing declares, ` +
        "unless a dynamic block does; this plan leaves them live",
    ),
  };
}

function checkParent(parent: Party, row: Ownership, lookup: Lookup<Party>): Clobber[] {
  const planned = inlineChildren(parent, row);
  const keys = new Set(planned.map(({ key }) => key));
  const known: Lookup<Party> = (type, path, value) => (value === UNKNOWN ? [] : lookup(type, path, value));
  const children = standaloneChildren(parent, row, known);
  const absent = children.filter((child) => !keys.has(child.key) || !isKnown(child));
  const declares = (row.kind === "exclusive" || row.kind === "listed") && isDeclared(parent, row);

  const found: Clobber[] = [];
  const hadKeys = new Set(parent.before && inlineChildren(parent.before, row).map(({ key }) => key));
  const sends = parent.action === "update" && planned.every(isKnown);
  // A child that is made in this plan comes after its parent's update.
  const isLost = ({ key, resource }: Child<Party>): boolean =>
    resource!.isChanging
      ? resource!.action === "update" && hadKeys.has(key)
      : hadKeys.has(key) || isResent(parent, row) || declares;
  const lost = sends ? absent.filter(isLost) : [];
  if (lost.length > 0 && (row.form !== "value" || isChanged(parent, row))) {
    const owners = lost.map(({ resource }) => resource!);
    found.push(clobber(parent, owners, `this update removes ${namesOf(owners)} from ${row.attribute}`));
  }
  // A parent that lists a standalone child and plans no change to it either repeats it or ignores the attribute.
  const tolerates = row.kind === "exclusive" && row.form !== "value" && children.length > absent.length;
  if (!declares || tolerates) return found;

  const doomed = (found.length > 0 ? absent.filter((child) => !lost.includes(child)) : absent).map(
    ({ resource }) => resource!,
  );
  const isCertain = row.kind === "exclusive" || planned.every(isKnown);
  if (doomed.length > 0 && isCertain) found.push(...conflict(parent, doomed, row));
  const strays = row.children.flatMap((link) =>
    lookup(link.type, link.pointer, UNKNOWN).filter((child) => declaredBy(child, row, link).length > 0),
  );
  const unsure = [...(isCertain ? [] : doomed), ...strays];
  if (unsure.length > 0 && !parent.stack) {
    const message = `it declares ${row.attribute}, and the plan does not show whether that conflicts with ${namesOf(unsure)}`;
    found.push({ ...clobber(parent, unsure, message), verdict: "unknown" });
  }
  return found;
}

/** The finding goes to the parent, unless that is in another stack. */
function conflict(parent: Party, children: Party[], { attribute }: Ownership): Clobber[] {
  if (!parent.stack)
    return [clobber(parent, children, `it declares all of ${attribute}, so it will remove ${namesOf(children)}`)];
  const message = `${namesOf([parent])} declares all of ${attribute}, so it will remove this`;
  return children.filter(({ stack }) => !stack).map((child) => clobber(child, [parent], message));
}

function isDeclared(parent: Party, row: Ownership): boolean {
  if (row.kind === "listed" || parent.declared?.includes(row.attribute)) return true;
  // A dynamic block is missing from the configuration, but shows in what the plan sets.
  const sets = parent.before ? isChanged(parent, row) : parent.action === "create";
  return sets && inlineChildren(parent, row).some(({ item }) => item !== UNKNOWN);
}

function isChanged({ before, attributes }: Party, { attribute }: Ownership): boolean {
  const [old, next] = [before?.attributes, attributes].map((side) => valueAt(side, parsePath(attribute)));
  return !equal(old, next) && !(isEmpty(old) && isEmpty(next));
}

/** azure-native fetches and keeps the children of a property that the program leaves unset. */
function isResent({ type, declared }: Party, row: Ownership): boolean {
  return row.resent === true && !(type.startsWith("azure-native:") && declared?.includes(row.attribute) === false);
}

function checkSingleOwners(parties: Party[]): Clobber[] {
  const keys = new Map(SINGLE_OWNERS.map(({ type, key }) => [type, key.map(parsePath)]));
  const rivals = new Map<string, Party[]>();
  for (const party of parties) {
    const key = keys.get(party.type)?.map((path) => valueAt(party.attributes, path) || null);
    if (key?.[0] && !key.includes(UNKNOWN)) append(rivals, JSON.stringify([party.type, key]), party);
  }
  return [...rivals.values()].flatMap((group) =>
    group.flatMap((party) => {
      const others = group.filter((other) => other !== party);
      return others.length > 0 && !party.stack
        ? clobber(party, others, `it and ${namesOf(others)} overwrite each other`)
        : [];
    }),
  );
}

/** The entries of a list that neither the parent's configuration nor a standalone child accounts for. */
function countUndeclared(parent: Party, row: Ownership, lookup: Lookup): number {
  const { attributes, before, declared } = parent;
  const lingers = LINGERING.includes(row.attribute) && member(attributes, "id") !== UNKNOWN;
  if (!lingers || !before || !declared || isDeclared(parent, row)) return 0;
  const claimed = new Set(standaloneChildren(parent, row, lookup).map(({ key }) => key));
  return inlineChildren(parent, row).filter(({ key }) => !claimed.has(key)).length;
}

/** If a dynamic block declares such entries, it will remove a new standalone child. No plan shows whether one does. */
function doubtOwner(parent: Party, row: Ownership, lookup: Lookup<Party>): Clobber[] {
  const added = standaloneChildren(parent, row, lookup).flatMap(({ resource }) =>
    resource!.action === "create" ? resource! : [],
  );
  if (added.length === 0) return [];
  const message = `if a dynamic block declares its ${row.attribute}, it will remove ${namesOf(added)}`;
  return [{ ...clobber(parent, added, message), verdict: "unknown" }];
}

function clobber(subject: Party, others: Party[], message: string): Clobber {
  const introduced = [subject, ...others].some(({ isChanging }) => isChanging);
  return { address: subject.address, verdict: "fail", message, chain: [...new Set(others.map(nameOf))], introduced };
}

function merge(clobbers: Clobber[]): Clobber {
  const failures = clobbers.filter(({ verdict }) => verdict === "fail");
  const worst = failures.length > 0 ? failures : clobbers;
  return {
    ...worst[0]!,
    message: worst.map(({ message }) => message).join("; "),
    chain: [...new Set(worst.flatMap(({ chain }) => chain))],
    introduced: worst.some(({ introduced }) => introduced),
  };
}

function nameOf({ address, stack }: Party): string {
  return stack ? `${address} (in ${stack})` : address;
}

function namesOf(parties: Party[]): string {
  return [...new Set(parties.map(nameOf))].join(", ");
}
