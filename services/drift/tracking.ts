import { LRUCache } from "lru-cache";
import { type Look, Tracker } from "../../model/drift/tracker.ts";
import { Problem } from "../../model/problem.ts";
import type { Core } from "../core.ts";
import type { StackView } from "../history/stack-view.ts";
import { Pacer } from "../pacer.ts";
import { decisionsOf } from "./decisions.ts";
import { firstWriteBetween } from "./endings.ts";
import { assessPlans, fleetMark, looksOf, seriesOf } from "./looks.ts";

interface Step {
  time: number;
  /** Orders the steps of one millisecond. */
  version: number;
  take(tracker: Tracker): void;
}

const trackers = (): LRUCache<string, { basis: string; tracker: Tracker }> => new LRUCache({ max: 2000 });

/**
 * Works out a stack's findings from its looks, in the order in which they were taken. With `upTo`, the version of a
 * check, it stops there unless that check is the latest.
 */
export async function track(core: Core, stack: string, upTo?: number): Promise<Tracker> {
  const { history } = core;
  const [stream, now] = [history.stack(stack), core.now()];
  const { rules, acceptances } = decisionsOf(history, stream);
  const turns = rules.flatMap(({ since, until }) => [since, until]).filter((time) => time <= now);
  const basis = `${stream.head.toString("hex")} ${turns.length} ${upTo} ${fleetMark(history)}`;
  const cached = core.use(trackers).get(stack);
  if (cached?.basis === basis) return cached.tracker;

  await assessPlans(core, stack);
  const pacer = new Pacer();
  const looks: Look[] = [];
  for (const series of seriesOf(history, stream)) {
    looks.push(...looksOf(series));
    if (pacer.due) await pacer.pause();
  }
  const steps: Step[] = [
    ...looks.map((look): Step => ({ ...look, take: (tracker) => tracker.look(look) })),
    ...acceptances.map(
      (each): Step => ({ time: each.time, version: Number.MAX_SAFE_INTEGER, take: (tracker) => tracker.accept(each) }),
    ),
    ...turns.map((time): Step => ({ time, version: Number.MAX_SAFE_INTEGER, take: (tracker) => tracker.pass(time) })),
  ].sort((a, b) => a.time - b.time || a.version - b.version);
  // A check in the middle of a series found what the first one did.
  const [last] = looks.filter(({ version }) => version <= (upTo ?? 0)).sort((a, b) => b.version - a.version);
  if (upTo !== undefined && !last)
    throw new Problem("not-found", `${stack} has no check ${upTo}; \`statetape drift checks\` lists them`);
  if (last && looks.some(({ time, assessment }) => assessment && time > last.time)) {
    steps.length = steps.findIndex(({ version }) => version === last.version) + 1;
  }

  const tracker = await takeSteps(core, stack, steps, rules);
  core.use(trackers).set(stack, { basis, tracker });
  return tracker;
}

/** In slices, each with a view of its own. */
async function takeSteps({ history }: Core, stack: string, steps: Step[], rules: Tracker["rules"]): Promise<Tracker> {
  let view!: StackView;
  const tracker = new Tracker({
    rules,
    wasDeployed: (sighting, look) => firstWriteBetween(view, sighting, look) !== undefined,
  });
  for (let next = 0, pacer = new Pacer(); next < steps.length; await pacer.pause()) {
    await history.read(stack, (current) => {
      view = current;
      do steps[next++]!.take(tracker);
      while (next < steps.length && !pacer.due);
    });
  }
  return tracker;
}
