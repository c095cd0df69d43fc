import type { HistoryShape } from "./history.ts";
import { send } from "./http.ts";
import { duration, median, type Row, serve, times } from "./measure.ts";

/** Old states of the stack `s` are picked across its history, and none is asked for twice. The newest is always cached. */
export async function timeTravel(
  report: (row: Row) => void,
  label: string,
  data: string,
  { deployments }: HistoryShape,
): Promise<void> {
  const server = await serve(data);
  const rounds = 41;
  for (const [what, path] of [
    ["raw", "state/raw?"],
    ["redacted", "state?limit=5000&"],
  ]) {
    const get = (at: number): Promise<unknown> => send(server, "GET", `/api/v1/stacks/s/${path}at=${at}`);
    await median(10, (round) => get(2 + round));
    await median(10, () => get(deployments));
    const newest = await median(rounds, () => get(deployments));
    const old = await median(rounds, (round) => get(20 + ((round * 7919 * 31) % (deployments - 21))));
    report({
      measure: `an old state over HTTP, ${what}, ${label}`,
      statetape: duration(old),
      peer: `the newest ${duration(newest)}`,
      ratio: `${times(old / newest)} the time`,
      memory: server.memory(),
    });
  }
  await server.stop();
}
