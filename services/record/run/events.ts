import type { Claims } from "../../../model/events.ts";

/** `asked` is an answer at a prompt, `automatic` a flag such as `-auto-approve`, and `saved-plan` a plan made earlier. */
export const APPROVAL_METHODS = ["asked", "automatic", "saved-plan"] as const;

export interface Approval {
  method: (typeof APPROVAL_METHODS)[number];
  /** Who the client says decided. The event's actor is the token that reported it. */
  who?: string | undefined;
}

declare module "../../../model/events.ts" {
  interface EventPayloads {
    "deployment.approved": { data: Approval };
    "deployment.declined": { data: Approval };
    /** A run that only planned, and so is no deployment. */
    "run.planned": { data: { claims: Claims } };
    /** Its tool is about to apply from `host`, with statetape as its backend. */
    "run.applying": { data: { host: string; locks: boolean } };
    /** Its tool has begun a step, and so has the lock. */
    "run.began": { data: Record<never, never> };
    /** The state that follows came through the backend, under `lock` if there is one. */
    "run.joined": { data: { lock?: string | undefined } };
    /** It is taken for dead. If it was only cut off, what it spooled is still accepted. */
    "run.abandoned": { data: { reason: string } };
  }
}
