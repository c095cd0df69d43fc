import type { Claims, Outcome } from "../../../model/events.ts";
import type { FileKind } from "../files.ts";

export interface ImportedFile {
  name: string;
  kind: FileKind;
  bytes: Buffer;
}

/** The files that one run of a tool left behind: at most one state, and any plans and transcripts. */
export interface ImportedRun<File = ImportedFile> {
  files: File[];
  /** Milliseconds since the epoch. */
  started: number;
  finished: number;
  /** The times come from a file's own date, or from a plan that was made some time before. */
  approximate: boolean;
  claims?: Claims | undefined;
  /** Where the source says how it ended, and no transcript does. */
  outcome?: Outcome | undefined;
}

/** A file that has been checked, and will be read again when it is sent. `readInto` may be asynchronous. */
export interface PendingFile {
  name: string;
  kind: FileKind;
  size: number;
  readInto(target: Buffer): unknown;
}

export type PendingRun = ImportedRun<PendingFile>;
