import { keyOf } from "../../model/resource.ts";
import { isEmpty, type Value } from "../../model/value.ts";
import { SIGNS } from "../cli/history-text.ts";
import { plural, printable, showValue, table } from "../cli/text.ts";
import { gateText } from "../gate/text.ts";
import type { StepProgress } from "./apply.ts";
import type { Operation } from "./change.ts";
import type { Proposal } from "./proposal.ts";
import type { RunResult } from "./run.ts";

type Step = Proposal["steps"][number];

const MARKS: Record<string, string> = { ...SIGNS, read: "<", "no-op": "=" };
const VERBS: Record<string, [doing: string, done: string]> = {
  create: ["creating", "created"],
  update: ["updating", "updated"],
  delete: ["deleting", "deleted"],
  forget: ["forgetting", "left in the cloud"],
  import: ["importing", "imported"],
};

export function showProposal(proposal: Proposal, operation: Operation): string[] {
  const { steps, drift, bookkeeping, changedOutputs, interrupted, gate } = proposal;
  const found = drift.filter(({ action }) => operation === "refresh" || action === "delete");
  const gone = new Set(drift.filter(({ action }) => action === "delete").map(keyOf));
  const noted = operation === "destroy" ? [] : bookkeeping.filter((key) => !gone.has(key));
  const sections = [
    interrupted.map(showDoubt),
    found.length > 0 ? ["Changed outside statetape:", ...found.flatMap(showDrift)] : [],
    steps.flatMap(showStep),
    noted.map((key) => printable(`= ${key} (only the state's record of it changes)`)),
    changedOutputs.length > 0 ? [printable(`Outputs that change: ${changedOutputs.join(", ")}`)] : [],
    gate && gate.findings.length > 0 ? gateText(gate) : [],
    [summaryOf(proposal, operation)],
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}

export function showProgress({ address, action, status }: StepProgress): string {
  const [doing, done] = VERBS[action]!;
  return printable(`${address}: ${status === "started" ? doing : status === "succeeded" ? done : `${doing} failed`}`);
}

/** `shown` is the gate's verdict on the preview, which a later one can overturn. */
export function showResult(
  result: RunResult & { outputs?: Record<string, unknown> },
  shown: Proposal["gate"],
): string[] {
  const { status, deployment, gate, outputs = {} } = result;
  const lines: Partial<Record<RunResult["status"], string>> = {
    succeeded: `Done, as deployment ${deployment}.`,
    failed: `Deployment ${deployment} failed. What succeeded is in the state.`,
    interrupted: `Deployment ${deployment} was interrupted. What succeeded is in the state.`,
    declined: "Not approved; nothing was changed. To go ahead without being asked, add --yes.",
    blocked:
      gate === shown
        ? "Blocked by policy; nothing was changed."
        : `Deployment ${deployment} was stopped by policy. What succeeded is in the state.`,
  };
  const rows = Object.entries(outputs).map(([name, value]) => [name, showValue(value)]);
  return [
    ...(status === "blocked" && gate && gate !== shown ? ["", ...gateText(gate)] : []),
    ...(lines[status] ? ["", lines[status]] : []),
    ...(rows.length > 0 ? ["", "Outputs", ...table(rows, "    ")] : []),
  ];
}

function summaryOf({ changes, drift, hasWork }: Proposal, operation: Operation): string {
  if (!hasWork) return "No changes.";
  if (operation === "refresh") return `${plural(drift.length, "resource")} to bring up to date in the state.`;
  return `${changes.create} to create, ${changes.update} to update, ${changes.replace} to replace, ${changes.delete} to delete.`;
}

function showDoubt(doubt: Proposal["interrupted"][number]): string {
  const consequence =
    doubt.action !== "create"
      ? "it has been read again"
      : doubt.settled
        ? "this run settles that"
        : "it may exist outside the state";
  return printable(
    `! Deployment ${doubt.deployment} was interrupted while ${VERBS[doubt.action]?.[0]} ${keyOf(doubt)}: ${consequence}.`,
  );
}

function showDrift(step: Step): string[] {
  return showStep({ ...step, reason: step.action === "delete" ? "it is gone" : undefined }).map((line) => `  ${line}`);
}

function showStep(step: Step): string[] {
  const { action, movedFrom, importing, reason, attributes } = step;
  const notes = [
    importing && "import",
    action !== "no-op" && action !== "move" && action,
    movedFrom && `renamed from ${movedFrom}`,
  ];
  const title = `${MARKS[action]} ${keyOf(step)} (${notes.filter(Boolean).join(", ")}${reason ? `: ${reason}` : ""})`;
  const isNew = action === "create" || action === "read";
  const shown =
    action === "delete" || action === "forget"
      ? []
      : attributes.filter(({ after }) => !isNew || !isEmpty(after as Value));
  const rows = shown.map(({ path, before, after }) => [
    path,
    isNew ? showValue(after) : `${showValue(before)} → ${showValue(after)}`,
  ]);
  return [printable(title), ...table(rows, "    ")];
}
