// Folds the engine's events into steps. A step has one event before it, and one after it if it ended.
import { Problem } from "../../../model/problem.ts";
import { type Attributes, member } from "../../../model/value.ts";
import { objectField, requiredText } from "../fields.ts";
import { secondsField } from "./values.ts";

export interface EngineStep {
  /** As announced. The closing event of a refresh has its verdict here instead, which is not relied on. */
  op: string;
  urn: string;
  old: Attributes | undefined;
  /** Has outputs only once the step has ended. Missing for a delete, and for a refresh that found nothing. */
  new: Attributes | undefined;
  planning: boolean;
  outcome: "started" | "succeeded" | "failed";
  time: number | undefined;
}

export interface EngineRun {
  steps: EngineStep[];
  config: Attributes;
  /** Milliseconds since the epoch. */
  started?: number | undefined;
  finished?: number | undefined;
  preview: boolean;
  /** It is from `preview --json`, which has no steps for unchanged resources and no outputs. */
  abridged?: boolean;
  /** It reached its summary. */
  complete: boolean;
  /** They quote nothing, because an event has no marks to find secrets by. */
  errors: string[];
}

export function isEngineEvent(message: Attributes): boolean {
  return (
    Object.keys(message).some((name) => name.endsWith("Event")) || ("sequence" in message && "timestamp" in message)
  );
}

export class EventReader {
  readonly run: EngineRun = { steps: [], config: {}, preview: false, complete: false, errors: [] };
  readonly #open = new Map<string, EngineStep[]>();

  /** Returns the step that the event starts or ends, if any. */
  read(event: Attributes): EngineStep | undefined {
    const { run } = this;
    const time = secondsField(event, "timestamp");
    run.started ??= time;
    run.finished = time ?? run.finished;
    const [pre, outputs, failed] = ["resourcePreEvent", "resOutputsEvent", "resOpFailedEvent"].map((name) =>
      objectField(event, name),
    );
    if (pre) return this.#start(readStep(pre, "started", time));
    if (outputs) return this.#end(readStep(outputs, "succeeded", time));
    if (failed) return this.#end(readStep(failed, "failed", time));
    this.#note(event);
    return undefined;
  }

  #start(step: EngineStep): EngineStep {
    this.run.steps.push(step);
    this.run.preview ||= step.planning;
    this.#open.set(step.urn, [...(this.#open.get(step.urn) ?? []), step]);
    return step;
  }

  #end(end: EngineStep): EngineStep | undefined {
    const open = this.#open.get(end.urn) ?? [];
    // Old copies share the URN, and can be refreshed or deleted side by side.
    const index = open.findIndex(({ op, old }) => (op === end.op || op === "refresh") && old?.id === end.old?.id);
    const [step] = open.splice(Math.max(index, 0), 1);
    if (end.outcome === "failed") this.#fail(`${step?.op ?? end.op} of ${end.urn} failed`);
    // A component reports its outputs again whenever they change.
    return step && Object.assign(step, { new: end.new, outcome: end.outcome, time: end.time });
  }

  #note(event: Attributes): void {
    const { run } = this;
    const [prelude, summary] = [objectField(event, "preludeEvent"), objectField(event, "summaryEvent")];
    if (prelude && run.complete) throw new Problem("invalid", "it holds more than one run of Pulumi");
    if (prelude) run.config = objectField(prelude, "config") ?? {};
    if (member(event.diagnosticEvent, "severity") === "error" || event.errorEvent) this.#fail(REPORTED_ERROR);
    if (member(event.policyEvent, "enforcementLevel") === "mandatory") {
      this.#fail(`the policy ${member(event.policyEvent, "policyName")} failed`);
    }
    if (!summary) return;
    run.complete = summary.result !== "canceled";
    run.preview ||= summary.isPreview === true;
    if (summary.result === "failed") this.#fail(REPORTED_ERROR);
  }

  #fail(error: string): void {
    const errors = this.run.errors.filter((other) => other !== REPORTED_ERROR && other !== error);
    this.run.errors = error === REPORTED_ERROR && errors.length > 0 ? errors : [...errors, error];
  }
}

export const REPORTED_ERROR = "Pulumi reported an error";

function readStep(payload: Attributes, outcome: EngineStep["outcome"], time: number | undefined): EngineStep {
  const metadata = objectField(payload, "metadata") ?? {};
  const urn = requiredText(metadata, "urn", "a step");
  // Old versions name the provider only in the metadata.
  const side = (name: string): Attributes | undefined => {
    const state = objectField(metadata, name);
    return (
      state && { urn, type: metadata.type ?? null, ...state, provider: state.provider || metadata.provider || null }
    );
  };
  const op = requiredText(metadata, "op", `the step of ${urn}`);
  return { op, urn, old: side("old"), new: side("new"), planning: payload.planning === true, outcome, time };
}

/** Whether the run only looked at the cloud. */
export function isRefresh({ steps }: EngineRun): boolean {
  return steps.length > 0 && steps.every(({ op }) => op === "refresh");
}
