import type { Area, Job } from "../area.ts";
import { SYSTEM } from "../log/commit.ts";
import type { Stream } from "../log/store.ts";
import { revisionsFollower } from "./revisions-follower.ts";
import { secretsProjection } from "./secrets.ts";
import { timelineProjection } from "./timeline-projection.ts";

/** Long enough for the reply and the unlock that follow a write to go first. */
const QUIET_MS = 100;

/** Folds new states soon after they are written, so that the next query finds the work done. */
const settleInBackground: Job = (core) => {
  const timers = new Map<string, NodeJS.Timeout>();
  const settleSoon = ({ name }: Pick<Stream, "name">): void => {
    if (name === SYSTEM) return;
    const settle = (): void => {
      timers.delete(name);
      core.background(`folding ${name}`, core.history.settle(name));
    };
    timers.set(name, timers.get(name)?.refresh() ?? setTimeout(settle, QUIET_MS));
  };
  core.history.listeners.add(settleSoon);
  return () => {
    core.history.listeners.delete(settleSoon);
    for (const timer of timers.values()) clearTimeout(timer);
  };
};

export const historyArea: Area = {
  projections: [timelineProjection, secretsProjection],
  followers: [revisionsFollower],
  jobs: [settleInBackground],
};
