import type { ProblemKind } from "../../model/problem.ts";
import { asProblem } from "../api/replies.ts";
import type { ReplayOptions } from "./replay.ts";
import type { Report } from "./schemas.ts";

export type ProgressLine = { done: number } | { report: Report } | { error: { kind: ProblemKind; message: string } };

/** Lines of JSON that say how much is done, and then one with the report or an error. */
export function streamProgress(run: (options: ReplayOptions) => Promise<Report>): ReadableStream<Uint8Array> {
  const cancelled = new AbortController();
  return new ReadableStream({
    start(controller) {
      let ended = false;
      const send = (line: ProgressLine): void => {
        if (ended || cancelled.signal.aborted) return;
        controller.enqueue(Buffer.from(`${JSON.stringify(line)}\n`));
        ended = !("done" in line);
        if (ended) controller.close();
      };
      run({ signal: cancelled.signal, progress: (done) => send({ done }) }).then(
        (report) => send({ report }),
        (error) => {
          const { kind, message } = asProblem(error);
          send({ error: { kind, message } });
        },
      );
    },
    cancel: () => cancelled.abort(),
  });
}
