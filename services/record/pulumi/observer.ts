import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isCheckable, type Observation, observationOfPlan } from "../../../model/drift/observation.ts";
import { keyOf } from "../../../model/resource.ts";
import { parseDocument } from "../json-text.ts";
import type { Captured } from "../run/processes.ts";
import { EVENT_LOG_ENV, isEventLog, readEventLog } from "./event-log.ts";
import type { EngineRun } from "./events.ts";
import { planOf } from "./plan.ts";
import { isPreview, readPreview } from "./preview.ts";
import { nameOf, readResource } from "./resource.ts";

export interface PulumiObserver {
  /** Without it, Pulumi takes the stack that is selected in the folder. */
  stack?: string | undefined;
  /** Runs a program in the project's folder. */
  run(program: string, args: string[], env?: NodeJS.ProcessEnv): Promise<Captured>;
}

/** Looks at the cloud through `pulumi refresh --preview-only`, which saves nothing. */
export async function observeWithPulumi({ stack, run }: PulumiObserver): Promise<Observation> {
  const folder = await mkdtemp(join(tmpdir(), "statetape-"));
  try {
    const log = join(folder, "events.jsonl");
    const args = ["refresh", "--preview-only", "--non-interactive", `--event-log=${log}`];
    const { status, stderr } = await run("pulumi", stack ? [...args, `--stack=${stack}`] : args, EVENT_LOG_ENV);
    const events = await readFile(log).catch(() => undefined);
    const observation = events && isEventLog(events) ? observationOf(readEventLog(events)) : undefined;
    if (observation && status === 0) return observation;
    const failure = `pulumi refresh ended with status ${status}${causeIn(stderr)}`;
    return { stored: [], readings: [], unchecked: [], ...observation, failure };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** What an event log or a preview saw. Undefined if the file is neither. */
export function readPulumiObservation(bytes: Uint8Array): Observation | undefined {
  if (isEventLog(bytes)) return observationOf(readEventLog(bytes));
  const document = parseDocument(bytes);
  return isPreview(document) ? observationOf(readPreview(document)) : undefined;
}

/** Pulumi refreshes only when it is told to, and then only its targets. The rest was not looked at. */
function observationOf(run: EngineRun): Observation {
  const refreshes = run.steps.filter(({ op, old }) => op === "refresh" && old);
  const seen = observationOfPlan({ ...planOf({ ...run, steps: refreshes }), refreshOnly: true });
  const stored = new Map(seen.stored.map((resource) => [keyOf(resource), resource]));
  const unread = run.steps.flatMap(({ old }) => (old && !stored.has(keyOf(nameOf(old))) ? readResource(old) : []));
  const skipped = [...new Map(unread.filter(isCheckable).map((resource) => [resource.address, resource])).values()];
  const unrefreshed = refreshes.length === 0 && run.steps.length > 0;
  return {
    ...seen,
    stored: [...seen.stored, ...skipped],
    unchecked: skipped.map(({ address }) => ({ address, reason: "Pulumi did not refresh it" })),
    failure: unrefreshed ? "the run did not refresh" : seen.failure && explain(run),
  };
}

function explain({ errors, abridged }: EngineRun): string {
  if (errors.length > 0) return errors[0]!;
  return `the file does not show all that the refresh found${abridged ? "; record its --event-log instead" : ""}`;
}

/** Only the opening words, because Pulumi quotes ids and values after them. */
function causeIn(stderr: string): string {
  const words = /^error: ((?:[A-Za-z][A-Za-z_;,-]{0,29} ?){1,20})(?=[ :'"\n]|$)/m.exec(stderr)?.[1];
  return words ? `: ${words.trim()}` : "";
}
