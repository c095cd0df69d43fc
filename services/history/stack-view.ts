import { Problem } from "../../model/problem.ts";
import type { Redactor } from "../../model/secrets/redactor.ts";
import type { Database } from "../log/database.ts";
import type { Stream } from "../log/store.ts";
import type { Snapshot } from "../record/snapshot.ts";
import type { History } from "./history.ts";
import { Revisions } from "./revisions.ts";
import type { StateRow, Timeline } from "./timeline.ts";

/** One stack, with its revisions and secrets complete. Only the redactor may be kept after the query returns. */
export class StackView {
  readonly db: Database;
  readonly timeline: Timeline;
  readonly revisions: Revisions;
  #redactor: Redactor | undefined;

  constructor(
    readonly history: History,
    readonly stream: Stream,
  ) {
    this.db = history.db;
    this.timeline = history.timeline(stream);
    this.revisions = new Revisions(history, stream);
  }

  get redactor(): Redactor {
    this.#redactor ??= this.history.redactors.complete(this.stream);
    return this.#redactor;
  }

  /** Refuses an encrypted state, which must never pass for an empty one. */
  snapshot(state: StateRow): Snapshot {
    if (state.resources !== null) return this.history.snapshots.get(this.stream, state);
    const { number } = this.timeline.deployment(state.deployment)!;
    const subject = `the state of ${this.stream.name} at deployment ${number}`;
    throw new Problem("opaque", `${subject} is encrypted, so it is opaque: only \`state --raw\` can read it`);
  }
}
