import type { Attributes } from "../../policy.ts";
import { listOf } from "../exposure.ts";

/** The statements of a JSON policy document that allow something. */
export function allowances(document: string | null | undefined): Attributes[] {
  if (!document) return [];
  return listOf<Attributes>(JSON.parse(document).Statement).filter(({ Effect }) => Effect === "Allow");
}

/** Conditions on these keys say how a request is made, and leave open who makes it. */
const ANYONE_CAN_MEET =
  /^(?:aws:(?:securetransport|referer|useragent|requestedregion|currenttime)|s3:(?!dataaccesspoint).*)$/i;

/** Whether a statement applies to any principal, with no condition that narrows who that is. */
export function admitsAnyone({ Principal, NotPrincipal, Condition }: Attributes): boolean {
  const isAnyone = NotPrincipal !== undefined || Principal === "*" || listOf(Principal?.AWS).includes("*");
  // These operators are met by a request that lacks the key, or that has any value for it.
  const narrows = ([operator, tests]: [string, Attributes]): boolean =>
    !/Not|IfExists$|^ForAllValues:|^Null$/.test(operator) &&
    Object.entries(tests).some(
      ([key, values]) =>
        !ANYONE_CAN_MEET.test(key) && !listOf(values).some((value) => ["*", "0.0.0.0/0", "::/0"].includes(value)),
    );
  return isAnyone && !Object.entries<Attributes>(Condition ?? {}).some(narrows);
}
