// What a run does about the steps that an earlier one began and never finished.
import { Problem } from "../../model/problem.ts";
import { keyOf } from "../../model/resource.ts";
import type { Change, Doubt, EngineAction } from "./change.ts";

export interface Doubts {
  /** This run looks at the object, or was told about it. */
  settled: Doubt[];
  /** One for each object that may exist outside the state, and that the run would create again. */
  refusals: string[];
}

/** `told` are the addresses that a person has looked into. */
export function weighDoubts(doubts: Doubt[], changes: Change[], told: string[]): Doubts {
  const stranger = told.find((address) => !doubts.some((doubt) => doubt.address === address));
  if (stranger) throw new Problem("invalid", `--settle: no interrupted step is in doubt for ${stranger}`);
  const byKey = new Map(changes.map((change) => [keyOf(change.name), change]));
  const isSettled = (doubt: Doubt): boolean => {
    const { importing, declaration, action } = byKey.get(keyOf(doubt)) ?? {};
    const searches = importing || (action === "create" && declaration?.existing?.required === false);
    return doubt.action !== "create" || searches || told.includes(doubt.address);
  };
  const open = doubts.filter((doubt) => !isSettled(doubt));
  const refusals = open.flatMap((doubt) => refusalFor(doubt, byKey.get(keyOf(doubt))?.action));
  return { settled: doubts.filter(isSettled), refusals };
}

function refusalFor({ address, deployment }: Doubt, action: EngineAction | undefined): string[] {
  if (action !== "create" && action !== "replace") return [];
  // Nothing can be taken over at an address that still holds the object to be replaced.
  const remedy =
    action === "create"
      ? "If it does, give it `import` or `adopt`; if not,"
      : "If there is a second one, delete that by hand; then";
  return [
    `${address} may exist: deployment ${deployment} was interrupted while creating it. ` +
      `${remedy} run again with --settle '${address}'`,
  ];
}
