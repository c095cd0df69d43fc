import type { z } from "zod";
import type { Core } from "./core.ts";
import type { Follower, Projection } from "./history/projection.ts";

/** Work that a server does in the background. It returns the function that stops it. */
export type Job = (core: Core) => Stop | Promise<Stop>;
export type Stop = () => void | Promise<void>;

/** What one area of the product adds to the core. Every command loads it, so it imports heavy code lazily. */
export interface Area {
  /** Its keys in the configuration file: at the top, and under each stack. */
  settings?: z.ZodRawShape;
  stackSettings?: z.ZodRawShape;
  projections?: Projection[];
  followers?: Follower[];
  jobs?: Job[];
}
