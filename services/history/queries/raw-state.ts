import type { DocumentRef } from "../../../model/events.ts";
import { Problem } from "../../../model/problem.ts";
import type { Core } from "../../core.ts";
import type { Stream } from "../../log/store.ts";
import type { History } from "../history.ts";
import { resolvePoint } from "./point.ts";

/** The state at a point. An event's version can also name a state that was refused. */
export function findRawState(
  history: History,
  stream: Stream,
  at: string | undefined,
  now: number,
): DocumentRef & { version: number } {
  const timeline = history.timeline(stream);
  const attachment = /^v\d+$/i.test(at ?? "") ? timeline.attachment(Number(at!.slice(1))) : undefined;
  const found = attachment?.kind === "refused" ? attachment : resolvePoint(timeline, stream, at, now).state;
  if (!found) throw new Problem("not-found", `${stream.name} had no state yet at ${at}`);
  return found;
}

/** Gives out a state with its secrets, once the read is in the log. */
export async function readRawState(core: Core, stack: string, actor: string, at: string | undefined): Promise<Buffer> {
  const { history } = core;
  const found = await core.log.write(stack, actor, (draft) => {
    const state = findRawState(history, history.stack(stack), at, draft.now);
    draft.add({ type: "state.read", data: { version: state.version } });
    return state;
  });
  return history.snapshots.bytes(history.stack(stack), found);
}
