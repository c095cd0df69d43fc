import { append } from "../../model/groups.ts";
import { plural, printable, table } from "../cli/text.ts";
import { subjectOf } from "../policies/wording.ts";
import type { GateResult } from "./schemas.ts";

const MAX_IDLE = 3;

type Finding = GateResult["findings"][number];

/** The report for a terminal. */
export function gateText(result: GateResult): string[] {
  const rows = inOrder(result).map(rowOf);
  return [
    `Plan: ${changesOf(result)}.`,
    ...(rows.length > 0 ? ["", ...table([["VERDICT", "STANDING", "POLICY", "RESOURCE", "WHY"], ...rows]), ""] : []),
    ...notesOf(result).map(printable),
    `${outcomeOf(result)}.`,
  ];
}

export function inOrder({ findings }: GateResult): Finding[] {
  const rank = ({ blocks, verdict, introduced }: Finding): number =>
    (blocks ? 0 : 4) + (verdict === "unknown" ? 2 : 0) + (introduced ? 0 : 1);
  return findings.toSorted((a, b) => rank(a) - rank(b));
}

export function rowOf(finding: Finding): string[] {
  return [finding.verdict, standingOf(finding), finding.policy, subjectOf(finding), reasonOf(finding)];
}

/** Whether a finding blocks, or why not. */
function standingOf({ blocks, waiver, level, introduced }: Finding): string {
  if (blocks) return "blocks";
  return waiver ? "waived" : level === "advisory" ? "advisory" : introduced ? "new" : "existing";
}

export function changesOf({ changes }: GateResult): string {
  return Object.entries(changes)
    .map(([action, count]) => `${count} to ${action}`)
    .join(", ");
}

/** One line for each note, however many policies have it, and one for all the policies that matched nothing. */
export function notesOf({ policies, findings }: GateResult): string[] {
  const idle = policies.filter(({ name, matched }) => matched === 0 && !findings.some(({ policy }) => policy === name));
  const folded = idle.length > MAX_IDLE ? idle : [];
  const byNote = new Map<string, string[]>();
  for (const policy of policies.filter((each) => !folded.includes(each))) {
    for (const note of policy.notes) append(byNote, note, policy.name);
  }
  const lines = Array.from(byNote, ([note, names]) => `${names.join(", ")}: ${note}`);
  return folded.length > 0
    ? [...lines, `Not applicable, as no resource matched: ${folded.map(({ name }) => name).join(", ")}`]
    : lines;
}

/** The message, and the resources that cause the finding. */
function reasonOf({ message, chain }: Finding): string {
  const causes = chain.slice(1).filter((address) => !message.includes(address));
  return causes.length > 0 ? `${message} (${causes.join(" → ")})` : message;
}

export function outcomeOf({ status, errored, findings, policies }: GateResult): string {
  if (errored) return "Blocked: planning stopped with an error, so the plan is incomplete";
  if (status === "blocked") return `Blocked by ${plural(findings.filter(({ blocks }) => blocks).length, "finding")}`;
  if (status === "unknown") return "Not blocked, but some verdicts are unknown";
  if (policies.length === 0) return "Nothing was checked: no policy was named, and none is published";
  const applied = policies.filter(({ matched }) => matched > 0).length;
  if (applied === 0) return "Nothing was checked: no policy applies to these resources";
  return `Passed: nothing blocks, and ${applied} of ${plural(policies.length, "policy", "policies")} applied`;
}
