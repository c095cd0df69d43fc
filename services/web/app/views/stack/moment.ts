import type { Query } from "../../location.ts";
import type { Deployment } from "../../parts/changes.tsx";

/** The point that is chosen on a stack's timeline. */
export interface Moment {
  stack: string;
  /** As the API takes it: a deployment's number, an event's version or a time. */
  at: string;
  /** What a time was read as. */
  instant: string | undefined;
  deployment: Deployment;
  /** Changes for as long as the deployment runs. */
  revision: number | undefined;
  query: Query;
}
