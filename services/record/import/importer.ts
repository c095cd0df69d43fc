import { isDeepStrictEqual } from "node:util";
import type { Plan } from "../../../model/plan.ts";
import { about, Problem } from "../../../model/problem.ts";
import type { Transcript } from "../../../model/transcript.ts";
import type { Core } from "../../core.ts";
import type { History } from "../../history/history.ts";
import type { AttachmentRow, StateRow, Timeline } from "../../history/timeline.ts";
import { digestDocument, hashDocument } from "../../log/document-codec.ts";
import type { Draft } from "../../log/draft.ts";
import { Pacer } from "../../pacer.ts";
import { readPlan, readTranscript } from "../files.ts";
import { runThatWrote } from "../run/copies.ts";
import { newDeploymentId, type ParsedState, StateWriter } from "../state-writer.ts";
import { StepRecorder } from "../steps.ts";
import { Placement } from "./placement.ts";
import type { ImportedFile, ImportedRun } from "./run.ts";
import { absorbed, isEditOf, newlyPending, unfinished } from "./state-evidence.ts";

export interface ImportResult {
  /** How many were added. */
  deployments: number;
  /** Plans and transcripts that were added, with a deployment or alone. */
  files: number;
  /** The deployment that the last run is, to continue from in the next call. */
  last?: string | undefined;
}

type File = ImportedFile & { hash: string };
type Run = ImportedRun<File>;

/**
 * Adds runs, which are in their timeline's order, as one commit. Runs that the stack already has add nothing.
 * `after` is the `last` of the previous call, when one import takes several.
 */
export async function importRuns(
  core: Core,
  stack: string,
  actor: string,
  runs: ImportedRun[],
  after?: string,
): Promise<ImportResult> {
  const withHash = async (file: ImportedFile): Promise<File> => ({ ...file, hash: await hashDocument(file.bytes) });
  // Other threads hash the later runs while this one adds the first.
  const hashed = runs.map(async (run) => ({ ...run, files: await Promise.all(run.files.map(withHash)) }));
  const importer = await core.log.write(stack, actor, async (draft) => {
    const attempt = new Importer(core.history, draft, after);
    const pacer = new Pacer();
    for (const run of hashed) {
      attempt.add(await run);
      await pacer.pause();
    }
    return attempt;
  });
  // Attached history restarts the fold, so that is left until the last of it has come.
  if (importer.result.deployments > 0 && !importer.attached) await core.history.settle(stack);
  return importer.result;
}

class Importer {
  readonly result: ImportResult = { deployments: 0, files: 0 };
  attached = false;
  readonly #timeline: Timeline;
  readonly #placement: Placement;
  /** The digests of the files that this draft adds. */
  readonly #added = new Set<string>();
  #place: Place;

  constructor(
    private readonly history: History,
    private readonly draft: Draft,
    after: string | undefined,
  ) {
    this.#timeline = history.timeline(draft.stream);
    this.#placement = new Placement(history.db, draft.stream, this.#timeline);
    this.#place = this.#placeAfter(after === undefined ? 0 : (this.#timeline.deployment(after)?.number ?? 0));
    this.result.last = after;
  }

  add(run: Run): void {
    const [stateFile, secondState] = run.files.filter((file) => file.kind === "state");
    if (secondState) throw new Problem("invalid", `${secondState.name}: a run has only one state`);
    const evidence = readEvidence(run.files.filter((file) => file.kind !== "state" && !this.#hasAttachment(file)));
    const ran = evidence.transcripts.find(([transcript]) => transcript.outcome)?.[0];
    if (!stateFile && !ran) {
      this.#addEvidence(evidence, undefined, run);
      return;
    }

    const twin = stateFile && this.#twinOf(stateFile, run);
    // A run that changed nothing leaves the same state, and is told apart by a transcript of its own.
    const isOwnRun = ran && twin && this.#has(twin, "transcript");
    if (twin !== undefined && !isOwnRun) {
      this.#merge(twin, evidence, run);
      return;
    }

    const parse = (): ParsedState | undefined =>
      stateFile && about(stateFile.name, () => this.#place.writer.parse(stateFile.bytes, stateFile.hash));
    let state = parse();
    const author =
      state && !ran && !run.approximate && runThatWrote(this.#timeline, state.snapshot.header, run.finished);
    if (author) {
      this.#merge(author.id, evidence, run);
      return;
    }
    const after = this.#placement.after(run, state?.snapshot.header, this.#place.after);
    if (after !== this.#place.after) {
      this.#place = this.#placeAfter(after);
      state = parse();
    }
    if (ran && this.#isResaved(run, ran) && (!state || this.#place.writer.repeats(state))) {
      const hasPlan = this.#has(this.#place.deployment!, "plan");
      this.#merge(this.#place.deployment, { plans: hasPlan ? [] : evidence.plans, transcripts: [] }, run);
      return;
    }
    // An operation with an outcome that left an older state as it was is still a run of its own.
    const wroteNothing = run.outcome !== undefined && (state?.snapshot.header.time ?? 0) < run.started;
    if (state && !ran && !wroteNothing && this.#place.writer.repeats(state))
      this.#merge(this.#place.deployment, evidence, run);
    else this.#addDeployment(run, { state, evidence, ran });
  }

  #addDeployment(
    run: Run,
    { state, evidence, ran }: { state?: ParsedState; evidence: Evidence; ran?: Transcript },
  ): void {
    const { draft } = this;
    const next = this.#timeline.numbered(this.#place.after + 1);
    const { approximate } = run;
    // Approximate times give way, so that the timeline's times never run backwards.
    const fit = (time: number): number =>
      approximate ? Math.max(this.#place.time, Math.min(time, (next?.time ?? time + 1) - 1)) : time;
    const [started, time] = [fit(run.started), fit(run.finished)];
    const deployment = newDeploymentId();
    const previous = this.#place.writer.previous?.header;
    const edited = state && !ran && isEditOf(previous, state.snapshot.header);
    const claims = {
      ...(edited && { operation: "manual state edit" }),
      ...(ran?.tool && { tool: ran.tool }),
      ...run.claims,
    };
    draft.add({
      type: "deployment.started",
      deployment,
      time: started,
      data: { source: "import", claims, approximate, before: next?.id },
    });

    const steps = this.#addEvidence(evidence, deployment, run);
    const begun = state && !ran ? newlyPending(previous, state.snapshot.header) : [];
    for (const operation of begun) steps.step(unfinished(operation, time));
    if (state) {
      const changes = this.#place.writer.changes(state, steps.intent);
      if (run.claims?.operation === "refresh") for (const change of changes) steps.step(absorbed(change, time));
      else steps.state(changes, time);
      this.#place.writer.write(state, { deployment, time });
    }
    const errors = ran?.errors.length ? ran.errors : undefined;
    draft.add({
      type: "deployment.finished",
      deployment,
      time,
      data: { outcome: ran?.outcome ?? run.outcome ?? (begun.length > 0 ? "interrupted" : "recorded"), errors },
    });

    Object.assign(this.#place, { time, deployment });
    this.attached ||= next !== undefined;
    this.result.deployments++;
    this.result.last = deployment;
  }

  /** A state that is already there can still bring its plan and transcript. */
  #merge(deployment: string | undefined, evidence: Evidence, run: Run): void {
    const stored = deployment === undefined ? undefined : this.#timeline.deployment(deployment);
    this.#addEvidence(evidence, deployment, run);
    if (!stored || stored.number <= this.#place.after) return;
    this.#place = this.#placeAfter(stored.number);
    this.result.last = deployment;
  }

  #addEvidence({ plans, transcripts }: Evidence, deployment: string | undefined, run: Run): StepRecorder {
    const steps = new StepRecorder(this.history, this.draft, deployment);
    for (const [plan, file] of plans) {
      // A refresh that was never applied is no part of what the run did.
      const recorder = plan.refreshOnly ? new StepRecorder(this.history, this.draft, deployment) : steps;
      recorder.plan(plan, file, plan.time ?? run.started);
    }
    for (const [transcript, file] of transcripts) steps.transcript(transcript, file);
    for (const [, file] of [...plans, ...transcripts]) this.#added.add(file.hash);
    this.result.files += plans.length + transcripts.length;
    return steps;
  }

  /** A transcript that was saved another way has other bytes, but says the same as that of the deployment it made. */
  #isResaved({ started, finished }: Run, ran: Transcript): boolean {
    const stored = this.#place.deployment && this.#timeline.deployment(this.#place.deployment);
    if (!stored || stored.time !== started || stored.finished !== finished) return false;
    const says = (ref: AttachmentRow): boolean =>
      isDeepStrictEqual(readTranscript(this.history.documents.read(this.draft.stream, ref)), ran);
    return this.#timeline.attachments(stored.id).some((ref) => ref.kind === "transcript" && says(ref));
  }

  #has(deployment: string, kind: "plan" | "transcript"): boolean {
    return this.#timeline.attachments(deployment).some((attachment) => attachment.kind === kind);
  }

  #hasAttachment({ hash }: File): boolean {
    const stored = this.#timeline.attachmentsWithDigest(digestDocument(this.draft.stream.key, hash));
    return this.#added.has(hash) || stored.some(({ kind }) => kind !== "refused");
  }

  /** The stored deployment with the same state. The same bytes at another real time are a rollback, not a twin. */
  #twinOf({ hash }: File, run: Run): string | undefined {
    const same = this.#timeline.statesWithDigest(digestDocument(this.draft.stream.key, hash));
    const isTwin = ({ deployment, time }: StateRow): boolean => {
      const { approximate, source } = this.#timeline.deployment(deployment)!;
      return run.approximate || approximate || source !== "import" || time === run.finished;
    };
    return same.find(isTwin)?.deployment;
  }

  #placeAfter(after: number): Place {
    const { history, draft } = this;
    const previous = this.#timeline.numbered(after);
    const state = previous && this.#timeline.state(previous.position);
    let writer: StateWriter | undefined;
    return {
      after,
      deployment: previous?.id,
      time: previous?.finished ?? previous?.time ?? 0,
      // Lazy, because importing the same files again passes every place and writes at none.
      get writer() {
        writer ??= new StateWriter(history, draft, state);
        return writer;
      },
    };
  }
}

interface Place {
  /** The number of the stored deployment that the next run follows. */
  after: number;
  /** The deployment just before the next run, which may be one of this draft's, and when it ended. */
  deployment: string | undefined;
  time: number;
  readonly writer: StateWriter;
}

interface Evidence {
  plans: [Plan, File][];
  transcripts: [Transcript, File][];
}

function readEvidence(files: File[]): Evidence {
  const read = <T>(kind: File["kind"], reader: (bytes: Buffer) => T): [T, File][] =>
    files.filter((file) => file.kind === kind).map((file) => [about(file.name, () => reader(file.bytes)), file]);
  const plans = read("plan", readPlan).sort(([a], [b]) => (a.time ?? 0) - (b.time ?? 0));
  return {
    plans,
    transcripts: read("transcript", readTranscript).sort(([a], [b]) => (a.started ?? 0) - (b.started ?? 0)),
  };
}
