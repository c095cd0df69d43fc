import type { Intent } from "../../model/changes.ts";
import type { Step } from "../../model/events.ts";
import { countChanges, type Plan } from "../../model/plan.ts";
import type { Change, ResourceName } from "../../model/resource.ts";
import { recognisePlan } from "../../model/secrets/recognise.ts";
import type { StepEvent, Transcript } from "../../model/transcript.ts";
import type { History } from "../history/history.ts";
import { reportSecrets } from "../history/secrets.ts";
import type { Draft } from "../log/draft.ts";
import { attachFile, attachPlan, type HashedFile } from "./attach.ts";

/** Logs the steps of one run from each kind of evidence, and each step once: from the best evidence that shows it. */
export class StepRecorder {
  readonly intent: Required<Intent> = { moves: [], forgets: [], replaces: [] };
  readonly #shown = new Set<string>();

  /** `earlier` are the steps that previous commits hold for the same deployment. */
  constructor(
    private readonly history: History,
    private readonly draft: Draft,
    private readonly deployment: string | undefined,
    earlier: StepEvent[] = [],
  ) {
    for (const step of earlier) this.#note(step);
  }

  plan(plan: Plan, file: HashedFile, time: number | undefined = plan.time): void {
    const { draft, deployment } = this;
    reportSecrets(this.history.db, draft, recognisePlan(plan));
    const data = { ...countChanges(plan), errored: plan.errored, refreshOnly: plan.refreshOnly };
    const raw = attachPlan(this.history, draft, plan.refreshOnly ? "refresh" : "plan", file);
    draft.add({ type: "plan.recorded", deployment, time, data, raw });

    for (const { address, deposed, action, movedFrom } of plan.drift) {
      this.#add({ type: "resource.refreshed", time, address, data: { evidence: "plan", action, deposed, movedFrom } });
    }
    for (const { address, deposed, mode, action, movedFrom, importing } of plan.changes) {
      if (mode === "managed" && (action === "create" || importing)) {
        this.#add({
          type: "resource.registered",
          time,
          address,
          data: { evidence: "plan", action: importing ? "import" : action },
        });
      }
      if (action === "no-op") continue;
      this.#add({ type: "resource.diffed", time, address, data: { evidence: "plan", action, deposed, movedFrom } });
    }
  }

  transcript({ steps, finished }: Transcript, file: HashedFile): void {
    const data = { size: file.bytes.length };
    this.draft.add({
      type: "transcript.recorded",
      deployment: this.deployment,
      time: finished,
      data,
      raw: attachFile(this.draft, file),
    });
    for (const step of steps) this.step(step);
  }

  /** A step that a stream shows. The stream repeats the plan, which is the better evidence of what was meant. */
  step(step: StepEvent): void {
    if (step.type === "resource.applied" || step.type === "resource.refreshed" || !this.#has(step.type, step.address!))
      this.#add(step);
  }

  /** The changes between two states, where nothing else has accounted for them. */
  state(changes: Change<ResourceName>[], time?: number): void {
    for (const { action, before, after } of changes) {
      const { address, deposed, mode } = (after ?? before)!;
      const data: Step = {
        evidence: "state",
        action,
        deposed,
        movedFrom: action === "move" ? before!.address : undefined,
      };
      const add = (type: StepEvent["type"]): void => {
        if (deposed !== undefined || !this.#has(type, address)) this.#add({ type, time, address, data });
      };
      if (mode === "data") {
        if (after) add("resource.refreshed");
        continue;
      }
      if (action === "create" && deposed === undefined) add("resource.registered");
      // What only the refresh touched was absorbed into the state, not applied.
      if (this.#has("resource.diffed", address) || !this.#has("resource.refreshed", address)) add("resource.applied");
    }
  }

  #add(step: StepEvent): void {
    this.draft.add({ ...step, deployment: this.deployment });
    this.#note(step);
  }

  #has(type: StepEvent["type"], address: string): boolean {
    return this.#shown.has(`${type} ${address}`);
  }

  #note({ type, address = "", data }: StepEvent): void {
    if (data.deposed !== undefined) return;
    this.#shown.add(`${type} ${address}`);
    if (type !== "resource.diffed") return;
    if (data.movedFrom) this.intent.moves.push([data.movedFrom, address]);
    if (data.action === "forget") this.intent.forgets.push(address);
    if (data.action === "replace") this.intent.replaces.push(address);
  }
}
