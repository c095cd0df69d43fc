import { Problem } from "../../../model/problem.ts";
import { isObject } from "../../../model/value.ts";
import { eachMessage, startOf, textOf } from "../json-text.ts";
import { type EngineRun, EventReader, isEngineEvent } from "./events.ts";

const EVENT_START = /^\s*\{\s*"(?:timestamp":\s*\d|(?:sequence|\w+Event)":)/;
const PREVIEW_START = /^\s*\{\s*"(?:config|steps)":/;
/** `up --json` prints its preview as one object, and then the events of the update. */
const AFTER_PREVIEW = /^\}\s*\{\s*"sequence"/m;

/** Pulumi has `--event-log` only with this in its environment. */
export const EVENT_LOG_ENV = { PULUMI_DEBUG_COMMANDS: "true" };

export function isEventLog(bytes: Uint8Array): boolean {
  const start = startOf(bytes);
  return EVENT_START.test(start) || (PREVIEW_START.test(start) && AFTER_PREVIEW.test(textOf(bytes)));
}

/** Reads the file of `--event-log`, or the output of `--json` in a real operation. */
export function readEventLog(bytes: Uint8Array): EngineRun {
  const reader = new EventReader();
  let isPreview = PREVIEW_START.test(startOf(bytes));
  eachMessage(bytes, (event) => {
    if (isPreview) isPreview = false;
    else if (isObject(event) && isEngineEvent(event)) reader.read(event);
    else throw new Problem("invalid", "it is not an event of Pulumi's");
  });
  return reader.run;
}
