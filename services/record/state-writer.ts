import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type Intent, isMaterial, pairChanges } from "../../model/changes.ts";
import type { Change, ResourceName } from "../../model/resource.ts";
import { equal } from "../../model/value.ts";
import type { History } from "../history/history.ts";
import type { StateRow } from "../history/timeline.ts";
import { digestDocument, type Stored } from "../log/document-codec.ts";
import type { Draft } from "../log/draft.ts";
import type { Match } from "../log/matches.ts";
import { withoutPause } from "../pacer.ts";
import { Snapshot } from "./snapshot.ts";
import { MAY_EXIST } from "./state-format.ts";

export function newDeploymentId(): string {
  return randomBytes(8).toString("hex");
}

export interface ParsedState {
  snapshot: Snapshot;
  digest: string;
  matches: Match[];
}

export interface Write {
  deployment: string;
  time?: number | undefined;
  restores?: number | undefined;
}

/** Adds states to a draft, each as its changes from the one before. */
export class StateWriter {
  #tip: { snapshot: Snapshot; stored: Stored } | undefined;
  /** The last state that was not encrypted. */
  #readable: Snapshot | undefined;

  /** `after` is the state that the next one follows in the timeline. */
  constructor(
    private readonly history: History,
    private readonly draft: Draft,
    after: StateRow | undefined,
  ) {
    if (!after) return;
    const { stream } = draft;
    const ref = { commit: after.commit, part: after.part, digest: after.digest };
    this.#tip = {
      snapshot: history.snapshots.get(stream, ref),
      stored: { ref, chain: history.documents.open(stream, ref).chain },
    };
    const readable = after.resources === null ? history.timeline(stream).readableState(after.position) : after;
    this.#readable = readable && history.snapshots.get(stream, readable);
  }

  get previous(): Snapshot | undefined {
    return this.#tip?.snapshot;
  }

  /** Throws if the bytes are not a valid state. `hash` is from `hashDocument`. */
  parse(bytes: Buffer, hash: string): ParsedState {
    return { ...Snapshot.parse(bytes, this.previous), digest: digestDocument(this.draft.stream.key, hash) };
  }

  /** What a state changes. Ask before writing it. */
  changes({ snapshot }: ParsedState, intent?: Intent): Change<ResourceName>[] {
    if (snapshot.header.opaque) return [];
    // Nothing shows whether a pending creation happened, whether its entry comes or goes.
    const isKnown = ({ deposed }: ResourceName): boolean => !deposed?.startsWith(MAY_EXIST);
    if (!this.#readable) {
      const names = Array.from(snapshot.entries.values(), ({ name }) => name);
      return names.filter(isKnown).map((name) => ({ action: "create", after: name }));
    }
    const { before, after } = withoutPause(snapshot.changedSince(this.#readable));
    return pairChanges(before.filter(isKnown), after.filter(isKnown), intent).filter(isMaterial);
  }

  /** Whether it is the state before it over again, however it was saved. */
  repeats(state: ParsedState): boolean {
    const [{ previous }, { snapshot }] = [this, state];
    if (!previous) return false;
    const [a, b] = [previous.header, snapshot.header];
    if (a.serial !== b.serial || a.lineage !== b.lineage || a.time !== b.time) return false;
    if (a.opaque || b.opaque) return previous.bytes.equals(snapshot.bytes);
    // Without a serial, only its items show that a state was written again: with new ciphertexts, say.
    if (snapshot.format.standalone) return isDeepStrictEqual(a.pending, b.pending) && snapshot.hasItemsOf(previous);
    return equal(a.outputs.values, b.outputs.values) && this.changes(state).length === 0;
  }

  /** Returns the version of the event. */
  write({ snapshot, digest, matches }: ParsedState, { deployment, time, restores }: Write): number {
    const { bytes, header, format } = snapshot;
    const tip = this.#tip;
    const stored = this.draft.attach(bytes, digest, tip && { ...tip.stored, bytes: tip.snapshot.bytes, matches });
    const { serial, lineage, opaque } = header;
    const previousLineage = tip?.snapshot.header.lineage === lineage ? undefined : tip?.snapshot.header.lineage;
    const resources = opaque ? undefined : snapshot.count;
    const data = { format: format.name, size: bytes.length, serial, lineage, resources, previousLineage, restores };
    this.history.snapshots.keep(this.draft.stream, digest, snapshot);
    this.#tip = { snapshot, stored };
    if (!opaque) this.#readable = snapshot;
    return this.draft.add({ type: "state.written", deployment, time, data, raw: stored.ref });
  }
}
