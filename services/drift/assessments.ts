// An assessment is stored as one line for each resource, so that the log keeps only the lines that are new.
import { and, desc, eq, ne } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import type { Assessment } from "../../model/drift/assessment.ts";
import type { DocumentRef } from "../../model/events.ts";
import { parseJson, stringifyJson } from "../../model/json.ts";
import type { History } from "../history/history.ts";
import { digestDocument, hashDocumentNow } from "../log/document-codec.ts";
import type { Draft } from "../log/draft.ts";
import type { Match } from "../log/matches.ts";
import type { Stream } from "../log/store.ts";
import { driftChecks } from "./tables.ts";

/** By keyed digest, which names the same bytes whatever happens to the log. */
const parsed = new LRUCache<string, Assessment>({ maxSize: 32 * 1024 * 1024 });

export function encodeAssessment({ differing, ...header }: Assessment): Buffer {
  return Buffer.from([header, ...differing].map((line) => `${stringifyJson(line)}\n`).join(""));
}

/** `read` gives the bytes, if they are needed. */
export function decodeAssessment(digest: string, read: () => Buffer): Assessment {
  let assessment = parsed.get(digest);
  if (!assessment) {
    const bytes = read();
    const [header, ...differing] = linesOf(bytes).map((line) =>
      parseJson(Buffer.from(line, "latin1").toString(), Infinity),
    );
    assessment = { ...(header as object), differing } as unknown as Assessment;
    parsed.set(digest, assessment, { size: bytes.length });
  }
  return assessment;
}

/** Stores an assessment as its changes from the stack's last one. The same again costs nothing. */
export function attachAssessment({ db, documents }: History, draft: Draft, assessment: Assessment): DocumentRef {
  const bytes = encodeAssessment(assessment);
  const digest = digestDocument(draft.stream.key, hashDocumentNow(bytes));
  const ref = lastCheck(db, draft.stream);
  if (!ref) return draft.attach(bytes, digest).ref;
  if (ref.digest === digest) return { commit: ref.commit, part: ref.part, digest };
  const base = documents.read(draft.stream, ref);
  const { chain } = documents.open(draft.stream, ref);
  return draft.attach(bytes, digest, { ref, chain, bytes: base, matches: sharedLines(bytes, base) }).ref;
}

/** The latest check that was logged, plans aside. */
export function lastCheck(db: History["db"], { id }: Stream): typeof driftChecks.$inferSelect | undefined {
  return db
    .select()
    .from(driftChecks)
    .where(and(eq(driftChecks.stream, id), ne(driftChecks.source, "plan")))
    .orderBy(desc(driftChecks.version))
    .limit(1)
    .get();
}

/** In Latin-1, so that lengths are in bytes. */
function linesOf(bytes: Buffer): string[] {
  return bytes.toString("latin1").split(/(?<=\n)/);
}

function sharedLines(bytes: Buffer, base: Buffer): Match[] {
  const baseOffsets = new Map<string, number>();
  let [offset, baseEnd] = [0, 0];
  for (const line of linesOf(base)) {
    baseOffsets.set(line, offset);
    offset += line.length;
  }
  const matches: Match[] = [];
  offset = 0;
  for (const line of linesOf(bytes)) {
    const [baseOffset, last] = [baseOffsets.get(line) ?? -1, matches.at(-1)];
    if (baseOffset >= baseEnd) {
      if (last && last.offset + last.length === offset && baseOffset === baseEnd) last.length += line.length;
      else matches.push({ offset, baseOffset, length: line.length });
      baseEnd = baseOffset + line.length;
    }
    offset += line.length;
  }
  return matches;
}
