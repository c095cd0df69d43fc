import { Problem } from "../../model/problem.ts";

/** Puts each node after those that it needs, or names a cycle. A chain can be longer than the call stack is deep. */
export function inDependencyOrder<T>(
  nodes: Iterable<T>,
  needs: (node: T) => Iterable<T>,
  nameOf: (node: T) => string,
): T[] {
  const done = new Set<T>();
  const trail = new Map<T, Iterator<T>>();
  const stack: T[] = [];
  const enter = (node: T): void => {
    if (done.has(node)) return;
    if (trail.has(node)) {
      const cycle = [...stack.slice(stack.indexOf(node)), node].map(nameOf).join(" → ");
      throw new Problem("invalid", `these depend on each other in a cycle: ${cycle}`);
    }
    trail.set(node, needs(node)[Symbol.iterator]());
    stack.push(node);
  };
  for (const root of nodes) {
    for (enter(root); stack.length > 0; ) {
      const next = trail.get(stack.at(-1)!)!.next();
      if (next.done) done.add(stack.pop()!);
      else enter(next.value);
    }
  }
  return [...done];
}
