import type { Outcome, Step } from "../../../model/events.ts";
import type { StepEvent, Transcript } from "../../../model/transcript.ts";
import { type EngineRun, type EngineStep, isRefresh } from "./events.ts";
import { actionOf, observe, subjectOf } from "./plan.ts";

/** The operations that do something, and what they do. `replace` only stands between its two halves. */
const APPLIES: Record<string, string> = {
  create: "create",
  update: "update",
  delete: "delete",
  import: "import",
  discard: "forget",
  "create-replacement": "create",
  "delete-replaced": "delete",
  "import-replacement": "import",
};
const DIFFS = new Set(["create", "update", "replace", "delete", "forget", "move"]);

/** What a step shows as it starts: what the engine decided. */
export function decided(step: EngineStep): StepEvent[] {
  const { action, movedFrom } = actionOf(step);
  if (step.op === "refresh") return [];
  return [
    ...(step.op === "create" || step.op === "import" ? logged(step, "resource.registered", { action: step.op }) : []),
    ...(DIFFS.has(action) ? logged(step, "resource.diffed", { action, movedFrom }) : []),
  ];
}

/** What a step has done so far. */
export function performed(step: EngineStep): StepEvent[] {
  const { op, outcome, planning } = step;
  if (op === "refresh" || op === "read") {
    if (outcome === "started") return [];
    const found = op === "refresh" && outcome === "succeeded" ? observe(step).action : "no-op";
    return logged(step, "resource.refreshed", { action: found === "no-op" ? undefined : found, outcome });
  }
  return planning || !Object.hasOwn(APPLIES, op)
    ? []
    : logged(step, "resource.applied", { action: APPLIES[op], outcome });
}

export function transcriptOf(run: EngineRun): Transcript {
  const { started, finished, errors } = run;
  const steps = run.steps.flatMap((step) => [...decided(step), ...performed(step)]);
  const outcome = run.preview || isRefresh(run) ? undefined : outcomeOf(run);
  return { started, finished, tool: "pulumi", outcome, errors, steps };
}

export function outcomeOf({ complete, errors }: EngineRun): Outcome {
  return !complete ? "interrupted" : errors.length > 0 ? "failed" : "succeeded";
}

/** Nothing is ever done to a component. */
function logged(step: EngineStep, type: StepEvent["type"], data: Omit<Step, "evidence">): StepEvent[] {
  const { address, deposed, mode } = subjectOf(step);
  return mode === "component"
    ? []
    : [{ type, time: step.time, address, data: { evidence: "stream", deposed, ...data } }];
}
