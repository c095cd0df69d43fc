import { isCheckable } from "../../model/drift/observation.ts";
import { Problem } from "../../model/problem.ts";
import type { Core } from "../core.ts";
import type { StateRow } from "../history/timeline.ts";
import type { Observed } from "./files.ts";
import type { DriftSettings } from "./settings.ts";

type Placed = Observed & { state: StateRow | undefined };

/** Looks at a stack's real resources now. */
export function observe(core: Core, stack: string, settings: DriftSettings, signal: AbortSignal): Promise<Placed> {
  return (settings.tool ? throughTool : throughProviders)(core, stack, settings, signal);
}

async function throughTool(core: Core, stack: string, settings: DriftSettings, signal: AbortSignal): Promise<Placed> {
  const { observeWithTool } = await import("./tool.ts");
  const { observation, secrets } = await observeWithTool(core, settings, signal);
  const stream = core.history.store.stream(stack);
  const state = stream && core.history.timeline(stream).readableState();
  if (state?.resources && !observation.failure && !observation.stored.some(isCheckable)) {
    throw new Problem("invalid", `${settings.tool} found an empty state in drift.dir; check its backend and workspace`);
  }
  return { observation, secrets, state };
}

async function throughProviders(
  core: Core,
  stack: string,
  { providers }: DriftSettings,
  signal: AbortSignal,
): Promise<Placed> {
  const { readStack } = await import("../providers/read-stack.ts");
  const { state, snapshot } = await core.history.read(stack, (view) => {
    const state = view.timeline.state();
    if (!state) throw new Problem("not-found", `${stack} has no state to check`);
    return { state, snapshot: view.snapshot(state) };
  });
  const { readings, secrets } = await readStack(core, { stack, snapshot, providers, signal });
  return {
    state,
    secrets,
    observation: {
      stored: readings.map(({ stored }) => stored),
      readings: readings.flatMap((each) => {
        if (each.status === "changed") return { stored: each.stored, observed: each.read, sets: each.sets };
        return each.status === "gone" ? { stored: each.stored } : [];
      }),
      unchecked: readings.flatMap((each) =>
        each.status === "unchecked" ? { address: each.stored.address, reason: each.reason } : [],
      ),
    },
  };
}
