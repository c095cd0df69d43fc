import type { Step } from "../../../model/events.ts";
import { Problem } from "../../../model/problem.ts";
import type { StepEvent, Transcript } from "../../../model/transcript.ts";
import { type Attributes, member, type Value } from "../../../model/value.ts";
import { timeField } from "../fields.ts";

const ACTIONS: Record<string, string> = { noop: "no-op", remove: "forget" };

export function isTerraformMessage(message: Attributes): boolean {
  return "@level" in message && "type" in message;
}

/** The step that one message of a `-json` stream reports, if any. An apply that has begun has the outcome `started`. */
export function readStep(message: Attributes): StepEvent | undefined {
  const body = message.hook ?? message.change;
  const address = addressOf(member(body, "resource"));
  if (address === undefined) return undefined;
  const named = member(body, "action");
  const action = typeof named === "string" ? (Object.hasOwn(ACTIONS, named) ? ACTIONS[named] : named) : undefined;
  const step = (type: StepEvent["type"], more: Partial<Step> = {}): StepEvent => {
    return { type, time: timeField(message, "@timestamp"), address, data: { evidence: "stream", action, ...more } };
  };
  const reads = action === "read";
  switch (message.type) {
    case "planned_change":
      return step("resource.diffed", { movedFrom: addressOf(member(body, "previous_resource")) });
    case "refresh_complete":
      return step("resource.refreshed");
    case "apply_start":
      return reads ? undefined : step("resource.applied", { outcome: "started" });
    case "apply_complete":
      return step(reads ? "resource.refreshed" : "resource.applied", { outcome: "succeeded" });
    case "apply_errored":
      return step(reads ? "resource.refreshed" : "resource.applied", { outcome: "failed" });
    default:
      return undefined;
  }
}

/** Reads the messages of `plan -json` or `apply -json`. */
export function readTerraformTranscript(messages: Attributes[]): Transcript {
  const transcript: Transcript = { errors: [], steps: [] };
  const unfinished = new Map<string, StepEvent>();
  let completed = false;
  const hasApplied = (): boolean =>
    completed || unfinished.size > 0 || transcript.steps.some((step) => step.type === "resource.applied");
  for (const message of messages) {
    const time = timeField(message, "@timestamp");
    transcript.started ??= time;
    transcript.finished = time ?? transcript.finished;
    if (message.type === "version") {
      if (hasApplied()) throw new Problem("invalid", "it holds another run after its apply; give each a file");
      transcript.tool = message.tofu ? `tofu ${message.tofu}` : `terraform ${message.terraform}`;
    }
    if (message.type === "change_summary") completed ||= member(message.changes, "operation") !== "plan";
    transcript.errors.push(...errorOf(message));

    const step = readStep(message);
    if (!step) continue;
    const key = `${step.data.action} ${step.address}`;
    if (step.data.outcome === "started") unfinished.set(key, step);
    else {
      if (step.type === "resource.applied") unfinished.delete(key);
      transcript.steps.push(step);
    }
  }
  transcript.steps.push(...unfinished.values());
  if (hasApplied()) {
    transcript.outcome = transcript.errors.length > 0 ? "failed" : completed ? "succeeded" : "interrupted";
  }
  return transcript;
}

/** The opening words of the error that a message reports, if it reports one. */
export function errorOf({ diagnostic }: Attributes): string[] {
  return member(diagnostic, "severity") === "error" ? [leadOf(member(diagnostic, "summary"))] : [];
}

function addressOf(resource: Value | undefined): string | undefined {
  const address = member(resource, "addr");
  return typeof address === "string" ? address : undefined;
}

/** Providers quote ids and values after the opening words, and a stream has no marks to find secrets by. */
export function leadOf(summary: Value | undefined): string {
  return (
    /^(?:[A-Za-z][A-Za-z-]{0,19}\d?(?: |$)){1,12}/.exec(String(summary).replace(/:.*/s, ""))?.[0].trim() || "error"
  );
}
