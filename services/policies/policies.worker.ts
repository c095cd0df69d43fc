import { Problem } from "../../model/problem.ts";
import type { Bundle } from "../../replay/bundle.ts";
import { ownBundle } from "../../replay/own-bundles.ts";
import { loadEngine, Sandbox } from "../../replay/sandbox.ts";
import { History } from "../history/history.ts";
import { openDatabase } from "../log/database.ts";
import type { Envelope, Returned } from "./pool.ts";
import { judgeLatest, judgeProposal } from "./worker/judge.ts";
import { replayStacks } from "./worker/replay-stacks.ts";
import { Heartbeat, type Workplace } from "./worker/session.ts";

const engine = loadEngine();
const runtime = ownBundle("runtime").code;
let history: History | undefined;

/** It appends nothing, so it does without the projections, and starts faster for not loading every area. */
function open({ folder, masterKey }: Envelope["data"]): History {
  return new History(openDatabase(folder), Buffer.from(masterKey), { projections: [], followers: [] });
}

async function describe(bundle: Bundle, { runtime, heartbeat, wary }: Workplace): Promise<string> {
  return (await Sandbox.open(runtime, () => heartbeat.beat(), wary)).load(bundle);
}

const TASKS = { describe, replayStacks, judgeProposal, judgeLatest };
export type Tasks = typeof TASKS;

export default async function work({ task, input, data, port, wary }: Envelope): Promise<Returned> {
  try {
    history ??= open(data);
    await engine;
    return { value: await TASKS[task](input as never, { history, runtime, wary, heartbeat: new Heartbeat(port) }) };
  } catch (error) {
    // An error loses its class on the way to another thread.
    if (error instanceof Problem) return { problem: [error.kind, error.message] };
    throw error;
  } finally {
    port.close();
  }
}
