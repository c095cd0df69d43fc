// A self-managed backend in a bucket.
import { about } from "../../../model/problem.ts";
import { decompressFile } from "../import/decompress.ts";
import type { ImportedRun } from "../import/run.ts";
import type { ObjectVersion } from "../s3/bucket.ts";
import { describeUpdate, findStacks, savedAt } from "./backend.ts";

const LOCK = /(?:^|\/)locks\/(?:organization\/)?(.+)\/[^/]+\.json$/;

export interface PulumiHistory {
  /** `project/stack`, or `stack` in the legacy layout. */
  name: string;
  /** Oldest first. Each is a checkpoint, and then its history file if it has one. */
  runs: ObjectVersion[][];
}

export function pulumiHistories(listing: ObjectVersion[]): PulumiHistory[] {
  const objects = listing.filter(({ isLatest, isDeleteMarker }) => isLatest && !isDeleteMarker);
  // An update in progress rewrites the current checkpoint at each step, and would pass for an interrupted one.
  const locked = new Set(objects.map(({ key }) => LOCK.exec(key)?.[1]));
  const files = objects.map((object) => ({ name: object.key, modified: object.time, object }));
  return findStacks(files).map(({ name, updates, current }) => {
    const runs = updates.map(({ checkpoint, history }) => [checkpoint.object, ...(history ? [history.object] : [])]);
    return { name, runs: current && !locked.has(name) ? [...runs, [current.object]] : runs };
  });
}

/** `downloads` are those of one of a history's runs, in their order. */
export function pulumiRun(downloads: [ObjectVersion, Buffer][], maxBytes: number): ImportedRun {
  const [bytes, history] = downloads.map(([{ key }, stored]) => about(key, () => decompressFile(stored, maxBytes)));
  const { key, time } = downloads[0]![0];
  const saved = savedAt(key);
  const facts =
    saved === undefined
      ? { started: time, finished: time, approximate: false }
      : about(downloads.at(-1)![0].key, () => describeUpdate({ saved }, history));
  return { ...facts, files: [{ name: key, kind: "state", bytes: bytes! }] };
}
