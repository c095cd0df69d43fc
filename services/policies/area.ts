import type { LoggedEvent } from "../../model/events.ts";
import type { Area, Job } from "../area.ts";
import type { Stream } from "../log/store.ts";
import { policiesProjection } from "./events.ts";
import { publishedFor } from "./published.ts";

/** An import ends many deployments at once, and only the last is current. */
const QUIET_MS = 250;

const evaluateDeployments: Job = (core) => {
  const timers = new Map<string, NodeJS.Timeout>();
  const evaluateSoon = ({ name }: Stream, events: LoggedEvent[]): void => {
    if (!events.some(({ type }) => type === "deployment.finished")) return;
    const evaluate = (): void => {
      timers.delete(name);
      if (publishedFor(core.db, name).length === 0) return;
      const work = import("./compliance.ts").then(({ recordEvaluation }) => recordEvaluation(core, name));
      core.background(`evaluating the policies of ${name}`, work);
    };
    timers.set(name, timers.get(name)?.refresh() ?? setTimeout(evaluate, QUIET_MS));
  };
  core.history.listeners.add(evaluateSoon);
  return () => {
    core.history.listeners.delete(evaluateSoon);
    for (const timer of timers.values()) clearTimeout(timer);
  };
};

export const policiesArea: Area = { projections: [policiesProjection], jobs: [evaluateDeployments] };
