import type { IgnoreRule } from "../../model/drift/ignore.ts";
import type { Look } from "../../model/drift/tracker.ts";
import type { DocumentRef } from "../../model/events.ts";
import type { Announced } from "./delivery/message.ts";

export type RuleOrigin = "configuration" | "api";

declare module "../../model/events.ts" {
  interface EventPayloads {
    /** A scheduled check claims its tick. `holder` is a host and a process. */
    "drift.started": { data: { tick: number; holder: string; until: number } };
    /** Its counts come before ignore rules. Checks with one `signature` found the same, muted differences aside. */
    "drift.checked": {
      data: {
        source: Exclude<Look["source"], "plan">;
        state?: number | undefined;
        checked: number;
        drifted: number;
        unchecked: number;
        failure?: string | undefined;
        /** It ends the scheduled check that was under way. */
        scheduled?: boolean | undefined;
      };
      raw: DocumentRef & { signature: string };
    };
    "drift.ignored": { data: IgnoreRule & { id: string; origin: RuleOrigin } };
    "drift.unignored": { data: { id: string } };
    "drift.accepted": { data: { finding: string; reason: string }; raw: { differences: string[] } };
    /** Queues a message for each channel. A digest is in the system stream, and is written when it is sent. */
    "drift.announced": {
      data: { channels: string[]; digest?: { since: number; until: number } };
      /** The `Announcement` is JSON text, which keeps big numbers. */
      raw: { announcement?: string; announced?: Announced };
    };
    "drift.delivered": {
      data: {
        message: number;
        channel: string;
        outcome: "sent" | "failed" | "abandoned";
        error?: string;
        retry?: number;
      };
    };
  }
}
