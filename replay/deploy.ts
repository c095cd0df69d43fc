import type { Check, Evaluator, Result } from "./evaluator.ts";
import type { Changes, World } from "./world.ts";

export interface Deployed {
  /** The checks whose result may differ from that at the last deployment. */
  touched: Set<Check>;
  /** Those that say something which they would not have said had the deployment changed nothing. */
  introduced: Set<Check>;
}

/**
 * Takes an evaluator through one deployment: first as if it changed nothing, and then with its changes. The gate and
 * replay both go through here, so "introduced" means the same in both.
 */
export function deploy(evaluator: Evaluator, time: number, changes: (world: World) => Changes): Deployed {
  const { world } = evaluator;
  world.begin(time);
  const touched = new Set(evaluator.evaluate().keys());
  const applied = changes(world);
  const moves = applied.steps.flatMap(({ identity, action, version }): Move[] => {
    const from = action === "move" ? world.current.versions.get(identity)?.name.address : undefined;
    return from === undefined ? [] : [[from, version!.name.address]];
  });
  world.apply(applied);
  const introduced = new Set<Check>();
  for (const [check, before] of evaluator.evaluate()) {
    touched.add(check);
    if (check.result && isNews(check.result, before, moves)) introduced.add(check);
  }
  return { touched, introduced };
}

type Move = [from: string, to: string];

function isNews(result: Result, before: Result | undefined, moves: Move[]): boolean {
  if (before?.verdict !== result.verdict) return true;
  const known = new Set(before.messages);
  for (const message of before.messages)
    known.add(moves.reduce((text, [from, to]) => text.split(from).join(to), message));
  return result.messages.some((message) => !known.has(message));
}
