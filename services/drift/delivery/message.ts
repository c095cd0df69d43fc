import type { Status } from "../../../model/drift/status.ts";
import type { FindingView, Report, Summary } from "../schemas.ts";

/** What has changed in a stack since its last announcement. It is redacted. */
export interface Announcement extends Summary {
  opened: FindingView[];
  changed: FindingView[];
  closed: FindingView[];
}

/** What the channels have been told: the status, and how often each open finding had changed. */
export interface Announced {
  status: Status;
  findings: Record<string, number>;
}

/** `id` is the same in each attempt, so that a receiver can drop repeats. */
export type Message = { id: string } & (
  | ({ type: "drift.changed" } & Announcement)
  | ({ type: "drift.digest" } & Report)
);
