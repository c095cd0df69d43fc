// Looks at files before any is sent, so that a broken one changes nothing, and so that they can be put in order.
import { groupBy } from "../../../model/groups.ts";
import type { Plan } from "../../../model/plan.ts";
import { about } from "../../../model/problem.ts";
import type { Transcript } from "../../../model/transcript.ts";
import { isPlanDocument, looksLikeTranscript, readPlanDocument, readTranscript } from "../files.ts";
import { checkJsonText } from "../json-text.ts";
import { isEventLog, readEventLog } from "../pulumi/event-log.ts";
import { planOf } from "../pulumi/plan.ts";
import { transcriptOf } from "../pulumi/transcript.ts";
import { NotAState, Snapshot } from "../snapshot.ts";
import type { StateHeader } from "../state-format.ts";
import type { ImportedRun } from "./run.ts";

export type Examined =
  | ({ kind: "state" } & Pick<StateHeader, "serial" | "lineage" | "time">)
  | ({ kind: "plan" } & Pick<Plan, "time" | "refreshOnly">)
  | ({ kind: "transcript" } & Pick<Transcript, "started" | "finished" | "outcome">);

export type SurveyedFile = Examined & { name: string; modified: number };

/** Tells what each file is, and checks all of it. A state that follows a similar one is checked much faster. */
export class Surveyor {
  #previous: Snapshot | undefined;

  /** The bytes that it still needs: those of the last state. */
  get held(): Buffer | undefined {
    return this.#previous?.bytes;
  }

  examine(name: string, bytes: Buffer): Examined {
    return about(name, (): Examined => {
      checkJsonText(bytes);
      if (looksLikeTranscript(bytes)) return examineTranscript(readTranscript(bytes));
      if (isEventLog(bytes)) {
        const run = readEventLog(bytes);
        return run.preview ? examinePlan(planOf(run)) : examineTranscript(transcriptOf(run));
      }
      try {
        this.#previous = Snapshot.parse(bytes, this.#previous).snapshot;
      } catch (error) {
        if (!(error instanceof NotAState) || !isPlanDocument(error.document)) throw error;
        return examinePlan(readPlanDocument(error.document));
      }
      const { serial, lineage, time } = this.#previous.header;
      return { kind: "state", serial, lineage, time };
    });
  }
}

function examinePlan({ time, refreshOnly }: Plan): Examined {
  return { kind: "plan", time, refreshOnly };
}

function examineTranscript({ started, finished, outcome }: Transcript): Examined {
  return { kind: "transcript", started, finished, outcome };
}

export type SurveyedRun<File = SurveyedFile> = ImportedRun<File> & { serial?: number; lineage?: string };

/** Files that lie together are one run if they can be: one state, plan and apply at most. Otherwise each is its own. */
export function groupIntoRuns<File extends SurveyedFile>(files: File[]): SurveyedRun<File>[] {
  // The local backend keeps the state from before the run beside the one after it.
  const isBackup = ({ kind, name }: SurveyedFile): boolean => kind === "state" && name.endsWith(".backup");
  const hasCurrent = files.some((file) => file.kind === "state" && !isBackup(file));
  const backups = hasCurrent ? files.filter(isBackup) : [];
  const rest = hasCurrent ? files.filter((file) => !isBackup(file)) : files;
  const count = (is: (file: SurveyedFile) => unknown): number => rest.filter(is).length;
  const isOneRun =
    count((file) => file.kind === "state") <= 1 &&
    count((file) => file.kind === "plan" && !file.refreshOnly) <= 1 &&
    count((file) => file.kind === "transcript" && file.outcome) <= 1;
  const groups = rest.length > 0 && isOneRun ? [rest] : rest.map((file) => [file]);
  return [...backups.map((file) => [file]), ...groups].map(toRun);
}

function toRun<File extends SurveyedFile>(given: File[]): SurveyedRun<File> {
  const files: SurveyedFile[] = given;
  const state = files.find((file) => file.kind === "state");
  const plan = files
    .filter((file) => file.kind === "plan")
    .sort((a, b) => Number(a.refreshOnly) - Number(b.refreshOnly))[0];
  const ran = files.filter((file) => file.kind === "transcript").find((file) => file.outcome);
  const real = ran?.finished ?? state?.time;
  const finished = real ?? plan?.time ?? (state ?? files[0]!).modified;
  const started = Math.min(ran?.started ?? finished, finished);
  return {
    files: given,
    started,
    finished,
    approximate: real === undefined,
    serial: state?.serial,
    lineage: state?.lineage,
  };
}

export const byName = new Intl.Collator("en", { numeric: true }).compare;

/** By real times if all runs have them. Otherwise by serial within a lineage, and lineages by time, then name. */
export function orderRuns<Run extends SurveyedRun>(runs: Run[]): Run[] {
  const byTime = runs.toSorted((a, b) => a.finished - b.finished || byName(a.files[0]!.name, b.files[0]!.name));
  const bySerial = (a: SurveyedRun, b: SurveyedRun): number => (a.serial ?? 0) - (b.serial ?? 0);
  const withSerial = byTime.filter((run) => run.serial !== undefined);
  if (withSerial.every((run) => !run.approximate))
    return byTime.sort((a, b) => a.finished - b.finished || bySerial(a, b));

  const lineages = groupBy(withSerial, ({ lineage }) => lineage);
  // A bare copy of a run's state goes after that run, where it adds nothing.
  const isBare = (run: Run): number => Number(run.files.length === 1);
  const ordered = [...lineages.values()].flatMap((lineage) =>
    lineage.sort((a, b) => bySerial(a, b) || isBare(a) - isBare(b)),
  );
  // The rest have no serial, and go in by their times.
  const others = byTime.filter((run) => run.serial === undefined);
  const merged: Run[] = [];
  let next = 0;
  for (const run of ordered) {
    while (next < others.length && others[next]!.finished < run.finished) merged.push(others[next++]!);
    merged.push(run);
  }
  return [...merged, ...others.slice(next)];
}
