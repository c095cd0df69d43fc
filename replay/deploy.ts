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
  const afterMoves = renamer(new Map(moves));
  world.apply(applied);
  const introduced = new Set<Check>();
  for (const [check, before] of evaluator.evaluate()) {
    touched.add(check);
    if (check.result && isNews(check.result, before, afterMoves)) introduced.add(check);
  }
  return { touched, introduced };
}

type Move = [from: string, to: string];

function isNews(result: Result, before: Result | undefined, afterMoves: (message: string) => string): boolean {
  if (before?.verdict !== result.verdict) return true;
  const known = new Set([...before.messages, ...before.messages.map(afterMoves)]);
  return result.messages.some((message) => !known.has(message));
}

const ADDRESS_START = /(?<![\w.-])\w/g;

/** Gives each whole address in a text its new name, once: one resource can move to where another was. */
function renamer(moves: Map<string, string>): (text: string) => string {
  if (moves.size === 0) return (text) => text;
  const lengths = [...new Set(Array.from(moves.keys(), (from) => from.length))].sort((a, b) => b - a);
  return (text) => {
    let [renamed, done] = ["", 0];
    for (const { index } of text.matchAll(ADDRESS_START)) {
      const fits = (length: number): boolean =>
        !/[\w-]/.test(text.charAt(index + length)) && moves.has(text.slice(index, index + length));
      const length = index < done ? undefined : lengths.find(fits);
      if (length === undefined) continue;
      renamed += text.slice(done, index) + moves.get(text.slice(index, index + length));
      done = index + length;
    }
    return renamed + text.slice(done);
  };
}
