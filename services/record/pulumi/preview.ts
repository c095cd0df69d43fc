// Reads the one object that `preview --json` prints.
import { type Attributes, member } from "../../../model/value.ts";
import { objectField, objectsField, requiredText } from "../fields.ts";
import { type EngineRun, type EngineStep, isRefresh, REPORTED_ERROR } from "./events.ts";
import { ROOT_TYPE } from "./resource.ts";

export function isPreview(document: Attributes): boolean {
  if ("changeSummary" in document) return true;
  if (Array.isArray(document.steps)) return document.steps.some((step) => member(step, "urn") && member(step, "op"));
  return Array.isArray(document.diagnostics) && Object.keys(document).every((name) => MEMBERS.has(name));
}

const MEMBERS = new Set(["config", "diagnostics", "duration", "maybeCorrupt"]);

export function readPreview(document: Attributes): EngineRun {
  const failed = objectsField(document, "diagnostics").some(({ severity }) => severity === "error");
  const { steps, verdicts } = joinVerdicts(objectsField(document, "steps").map(readStep));
  const config = objectField(document, "config") ?? {};
  const run = { steps, config, preview: true, abridged: true, complete: true, errors: failed ? [REPORTED_ERROR] : [] };
  const summary = objectField(document, "changeSummary") ?? {};
  // Older versions count what a refresh found, and do not say where.
  if (isRefresh(run) && Number(summary.update ?? 0) + Number(summary.delete ?? 0) > verdicts) run.complete = false;
  return run;
}

function readStep(step: Attributes): EngineStep {
  const urn = requiredText(step, "urn", "a step");
  const op = requiredText(step, "op", `the step of ${urn}`);
  const [old, next] = [objectField(step, "oldState"), objectField(step, "newState")];
  return { op, urn, old, new: next, planning: true, outcome: "succeeded", time: undefined };
}

/** Until the program starts, with a step for the stack, an update or delete is what an earlier refresh step found. */
function joinVerdicts(listed: EngineStep[]): { steps: EngineStep[]; verdicts: number } {
  const refreshes = new Map<string, EngineStep>();
  const steps: EngineStep[] = [];
  for (const step of listed) {
    const key = JSON.stringify([step.urn, step.old?.id]);
    if (step.op === "refresh") refreshes.set(key, step);
    else if (step.old?.type === ROOT_TYPE) refreshes.clear();
    const refresh = step.op === "update" || step.op === "delete" ? refreshes.get(key) : undefined;
    if (refresh) refresh.new = step.op === "delete" ? undefined : step.new;
    else steps.push(step);
  }
  return { steps, verdicts: listed.length - steps.length };
}
