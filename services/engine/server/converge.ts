import { hostname } from "node:os";
import type { Caller } from "../../access/caller.ts";
import { localClient } from "../../api/local-client.ts";
import type { Core } from "../../core.ts";
import { hostOf } from "../../providers/host.ts";
import { loadProgram } from "../program/load.ts";
import { type RunResult, runEngine } from "../run.ts";
import { programFileOf } from "../stack-program.ts";

/** `up` with the stack's own program, in this process, and with nobody to ask. */
export async function converge(core: Core, caller: Caller, stack: string): Promise<RunResult> {
  const stream = core.history.store.stream(stack);
  const last = stream && core.history.timeline(stream).lastDeployment();
  const host = hostOf(core.config, core.folder, core.env);
  return runEngine({
    operation: "up",
    stack,
    program: await loadProgram(programFileOf(core, stack)!, host.limits),
    host,
    client: Promise.resolve(localClient(core, caller)),
    claims: Promise.resolve({ who: `statetape@${hostname()}`, tool: "statetape" }),
    automatic: true,
    // One deployment says that it is blocked; one for each tick would bury the history.
    recordBlocked: !(last?.actor === caller.name && last.outcome === "blocked"),
    signal: core.stopping.signal,
  });
}
