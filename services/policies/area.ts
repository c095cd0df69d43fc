import type { LoggedEvent } from "../../model/events.ts";
import type { Area, Job } from "../area.ts";
import type { Core } from "../core.ts";
import type { Stream } from "../log/store.ts";
import { policiesProjection } from "./events.ts";
import { publishedFor } from "./published.ts";

/** An import ends many deployments at once, and they cost far less to evaluate together. */
const QUIET_MS = 250;

const evaluateDeployments: Job = (core) => {
  const timers = new Map<string, NodeJS.Timeout>();
  const evaluateSoon = (stack: string): void => {
    const start = (): void => {
      timers.delete(stack);
      core.background(`evaluating the policies of ${stack}`, evaluate(core, [stack]));
    };
    timers.set(stack, timers.get(stack)?.refresh() ?? setTimeout(start, QUIET_MS));
  };
  const stopListening = onDeploymentEnd(core, evaluateSoon);
  // The last server may have stopped between a deployment and its evaluation.
  const own = core.history.stackNames().filter((stack) => core.owns(stack));
  core.background("evaluating the policies of earlier deployments", evaluate(core, own));
  return () => {
    stopListening();
    for (const timer of timers.values()) clearTimeout(timer);
  };
};

/** For a process that runs no jobs. What it returns evaluates the deployments that have ended since. */
export function deferEvaluations(core: Core): () => Promise<void> {
  const stacks = new Set<string>();
  const stopListening = onDeploymentEnd(core, (stack) => stacks.add(stack));
  return () => {
    stopListening();
    return evaluate(core, [...stacks]);
  };
}

function onDeploymentEnd(core: Core, react: (stack: string) => void): () => void {
  const listener = ({ name }: Stream, events: LoggedEvent[]): void => {
    if (events.some(({ type }) => type === "deployment.finished")) react(name);
  };
  core.history.listeners.add(listener);
  return () => core.history.listeners.delete(listener);
}

async function evaluate(core: Core, stacks: string[]): Promise<void> {
  for (const stack of stacks) {
    if (core.stopping.signal.aborted || publishedFor(core.db, stack).length === 0) continue;
    const { recordEvaluations } = await import("./evaluations.ts");
    await recordEvaluations(core, stack);
  }
}

export const policiesArea: Area = { projections: [policiesProjection], jobs: [evaluateDeployments] };
