// The server's side of a run: each entry becomes one commit, and an entry that is sent again adds nothing.
import type { Claims } from "../../../model/events.ts";
import { about, Problem } from "../../../model/problem.ts";
import type { StepEvent } from "../../../model/transcript.ts";
import type { Caller } from "../../access/caller.ts";
import type { Core } from "../../core.ts";
import type { DeploymentRow, Timeline } from "../../history/timeline.ts";
import { digestDocument, hashDocument } from "../../log/document-codec.ts";
import type { Draft } from "../../log/draft.ts";
import type { HashedFile } from "../attach.ts";
import { readPlan } from "../files.ts";
import { StepRecorder } from "../steps.ts";
import type { Entry, EntryOf } from "./entry.ts";
import { findRun, type RunRow, stepsOf } from "./runs-projection.ts";
import { accountForStates, addFoundState, addState } from "./states.ts";

export interface RunName {
  stack: string;
  /** Chosen by the client, as `newDeploymentId` does. It is the id of the run's deployment. */
  run: string;
}

export async function recordEntry(
  core: Core,
  caller: Caller,
  { stack, run: id }: RunName,
  entry: Entry,
  bytes: Buffer = Buffer.alloc(0),
): Promise<void> {
  if (!/^[0-9a-f]{16}$/.test(id)) throw new Problem("invalid", "a run's id is 16 hexadecimal digits");
  const file = { bytes, hash: await hashDocument(bytes) };
  await core.log.write(stack, caller.name, (draft) => {
    const timeline = core.history.timeline(draft.stream);
    const deployment = timeline.deployment(id);
    if (!deployment) {
      if (entry.kind === "start") return start(core, draft, id, entry, file);
      if (entry.kind === "plan" && entry.claims) return addLonePlan(core, draft, entry.claims, file);
    }
    const run = findRun(core.db, draft.stream, id);
    if (!deployment || !run) throw new Problem("not-found", `${stack} has no run ${id}`);
    if (deployment.actor !== caller.name && caller.role !== "admin")
      throw new Problem("forbidden", `the run ${id} belongs to "${deployment.actor}"`);
    if (run.status !== "closed") new OpenRun(core, draft, timeline, deployment, run).add(entry, file);
  });
}

function start(core: Core, draft: Draft, id: string, entry: EntryOf<"start">, found: HashedFile): void {
  const timeline = core.history.timeline(draft.stream);
  const last = timeline.lastDeployment();
  // The client's clock may be wrong, and the timeline's times must not run backwards.
  const time = Math.max(Math.min(entry.time ?? draft.now, draft.now), last?.finished ?? last?.time ?? 0);
  if (entry.elsewhere) addFoundState(core, draft, found, time);
  const lock = timeline.lock()?.id === id ? id : undefined;
  draft.add({
    type: "deployment.started",
    deployment: id,
    time,
    data: { source: entry.source, claims: entry.claims, lock },
  });
}

function addLonePlan(core: Core, draft: Draft, claims: Claims, file: HashedFile): void {
  const digest = digestDocument(draft.stream.key, file.hash);
  if (core.history.timeline(draft.stream).attachmentsWithDigest(digest).length > 0) return;
  draft.add({ type: "run.planned", data: { claims } });
  new StepRecorder(core.history, draft, undefined).plan(
    about("the plan", () => readPlan(file.bytes)),
    file,
  );
}

class OpenRun {
  constructor(
    private readonly core: Core,
    private readonly draft: Draft,
    private readonly timeline: Timeline,
    private readonly deployment: DeploymentRow,
    private readonly run: RunRow,
  ) {}

  add(entry: Entry, file: HashedFile): void {
    const { core, draft, run } = this;
    const at = { deployment: run.id, time: this.#fit("time" in entry ? entry.time : undefined) };
    switch (entry.kind) {
      case "plan":
        if (!this.#has(file)) this.#addPlan(file);
        break;
      case "approval": {
        const type = entry.approved ? "deployment.approved" : "deployment.declined";
        if (!run.decided)
          draft.add({ type, ...at, data: { method: entry.method, who: entry.who ?? this.deployment.claims.who } });
        break;
      }
      case "applying":
        if (run.applying === null)
          draft.add({ type: "run.applying", ...at, data: { host: entry.host, locks: entry.locks } });
        break;
      case "began":
        if (run.began === null) draft.add({ type: "run.began", ...at, data: {} });
        break;
      case "steps":
        this.#addSteps(entry.steps);
        break;
      case "transcript":
        if (!this.#has(file)) this.#recorder([]).transcript({ steps: [], errors: [], finished: at.time }, file);
        break;
      case "state":
        addState(core, draft, this.deployment, file, at.time);
        break;
      case "finish":
        accountForStates(core, draft, this.deployment, this.#recorder(stepsOf(core.db, run)), at.time);
        draft.add({ type: "deployment.finished", ...at, data: { outcome: entry.outcome, errors: entry.errors } });
        break;
    }
  }

  #addPlan(file: HashedFile): void {
    const plan = about("the plan", () => readPlan(file.bytes));
    this.#recorder([]).plan(plan, file, this.#fit(plan.time));
  }

  #addSteps(steps: EntryOf<"steps">["steps"]): void {
    const addresses = [...new Set(steps.map((step) => step.address))];
    const earlier = addresses.flatMap((address) => stepsOf(this.core.db, this.run, address));
    const keyOf = ({ type, address, data }: StepEvent): string =>
      JSON.stringify([type, address, data.deposed, data.action, data.outcome]);
    const logged = new Set(earlier.map(keyOf));
    const recorder = this.#recorder(earlier);
    for (const step of steps) if (!logged.has(keyOf(step))) recorder.step({ ...step, time: this.#fit(step.time) });
  }

  #recorder(earlier: StepEvent[]): StepRecorder {
    return new StepRecorder(this.core.history, this.draft, this.run.id, earlier);
  }

  #has({ hash }: HashedFile): boolean {
    const digest = digestDocument(this.draft.stream.key, hash);
    return this.timeline.attachments(this.run.id).some((attachment) => attachment.digest === digest);
  }

  /** A client's time, kept between the run's start and now. */
  #fit(time: number | undefined): number {
    return Math.max(this.deployment.time, Math.min(time ?? this.draft.now, this.draft.now));
  }
}
