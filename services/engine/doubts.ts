// What a run does about the steps that an earlier one began and never finished.
import { Problem } from "../../model/problem.ts";
import { keyOf } from "../../model/resource.ts";
import type { Change, Doubt } from "./change.ts";

export interface Doubts {
  /** This run looks at the object, or was told about it. */
  settled: Doubt[];
  /** Objects that may exist outside the state. */
  open: Doubt[];
  /** Those of `open` that the run would create again. */
  blocking: Doubt[];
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
  const blocking = open.filter((doubt) => ["create", "replace"].includes(byKey.get(keyOf(doubt))?.action ?? ""));
  return { settled: doubts.filter(isSettled), open, blocking };
}

export function refusalFor(blocking: Doubt[]): string[] {
  return blocking.map(
    ({ address, deployment }) =>
      `${address} may exist: deployment ${deployment} was interrupted while creating it. ` +
      `If it does, give it \`import\` or \`adopt\`; if not, run again with --settle '${address}'`,
  );
}
