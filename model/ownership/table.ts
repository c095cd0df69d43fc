// The one ownership table. Policies, drift and clobber detection all read it through these look-ups.
import { append } from "../groups.ts";
import { AWS, AWS_SINGLE_OWNERS } from "./aws.ts";
import { AZURE_NATIVE, AZURERM } from "./azure.ts";
import { GOOGLE, GOOGLE_SINGLE_OWNERS } from "./google.ts";
import type { Link, Ownership, SingleOwner } from "./row.ts";

export const OWNERSHIP: Ownership[] = [...AWS, ...AZURERM, ...AZURE_NATIVE, ...GOOGLE];
export const SINGLE_OWNERS: SingleOwner[] = [...AWS_SINGLE_OWNERS, ...GOOGLE_SINGLE_OWNERS];

const byParent = new Map<string, Ownership[]>();
const byChild = new Map<string, [Ownership, Link][]>();
for (const row of OWNERSHIP) {
  for (const type of row.parents) append(byParent, type, row);
  for (const link of row.children) append(byChild, link.type, [row, link]);
}

export const CHILD_TYPES: ReadonlySet<string> = new Set(byChild.keys());

/** The attributes of a type that standalone children write to. */
export function ownershipsOf(parentType: string): Ownership[] {
  return byParent.get(parentType) ?? [];
}

export function ownershipOf(parentType: string, attribute: string): Ownership | undefined {
  return ownershipsOf(parentType).find((row) => row.attribute === attribute);
}

/** The ways in which a type is a standalone child. */
export function linksOf(childType: string): [Ownership, Link][] {
  return byChild.get(childType) ?? [];
}
