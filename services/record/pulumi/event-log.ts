import { parseJson } from "../../../model/json.ts";
import { about, Problem } from "../../../model/problem.ts";
import { isObject } from "../../../model/value.ts";
import { type EngineRun, EventReader, isEngineEvent } from "./events.ts";

const EVENT_START = /^\s*\{\s*"(?:timestamp":\s*\d|(?:sequence|\w+Event)":)/;
const PREVIEW_START = /^\s*\{\s*"(?:config|steps)":/;
/** `up --json` prints its preview as one object, and then the events of the update. */
const AFTER_PREVIEW = /^\}\s*(?=\{"sequence")/m;
const utf8 = new TextDecoder();

/** Pulumi has `--event-log` only with this in its environment. */
export const EVENT_LOG_ENV = { PULUMI_DEBUG_COMMANDS: "true" };

export function isEventLog(bytes: Uint8Array): boolean {
  const start = utf8.decode(bytes.subarray(0, 256));
  return EVENT_START.test(start) || (PREVIEW_START.test(start) && AFTER_PREVIEW.test(utf8.decode(bytes)));
}

/** Reads the file of `--event-log`, or the output of `--json` in a real operation. */
export function readEventLog(bytes: Uint8Array): EngineRun {
  const text = utf8.decode(bytes);
  const skipped = EVENT_START.test(text) ? 0 : text.slice(0, text.search(AFTER_PREVIEW)).split("\n").length;
  const reader = new EventReader();
  for (const [index, line] of text.split("\n").entries()) {
    if (index < skipped || line.trim() === "") continue;
    about(`line ${index + 1}`, () => {
      const event = parseJson(line);
      if (!isObject(event) || !isEngineEvent(event)) throw new Problem("invalid", "it is not an event of Pulumi's");
      reader.read(event);
    });
  }
  return reader.run;
}
