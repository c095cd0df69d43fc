// Plans and transcripts are kept beside the states. A plan repeats most of the one before it, and is stored as its changes.
import type { DocumentRef } from "../../model/events.ts";
import type { History } from "../history/history.ts";
import { type Base, digestDocument } from "../log/document-codec.ts";
import type { Draft } from "../log/draft.ts";

export interface HashedFile {
  bytes: Buffer;
  hash: string;
}

type PlanKind = "plan" | "refresh";

/** The last of each kind in a commit that is still being made. */
const drafted = new WeakMap<Draft, Partial<Record<PlanKind, Base>>>();

export function attachFile(draft: Draft, { bytes, hash }: HashedFile): DocumentRef {
  return draft.attach(bytes, digestDocument(draft.stream.key, hash)).ref;
}

export function attachPlan(history: History, draft: Draft, kind: PlanKind, { bytes, hash }: HashedFile): DocumentRef {
  const base = drafted.get(draft)?.[kind] ?? storedPlan(history, draft, kind);
  const stored = draft.attach(bytes, digestDocument(draft.stream.key, hash), base);
  drafted.set(draft, { ...drafted.get(draft), [kind]: { ...stored, bytes, matches: [] } });
  return stored.ref;
}

function storedPlan(history: History, { stream }: Draft, kind: PlanKind): Base | undefined {
  const ref = history.timeline(stream).lastAttachment(kind);
  const { documents } = history;
  return ref && { ref, chain: documents.open(stream, ref).chain, bytes: documents.read(stream, ref), matches: [] };
}
