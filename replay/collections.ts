export function addTo<K, V>(sets: Map<K, Set<V>>, key: K, value: V): void {
  sets.get(key)?.add(value) ?? sets.set(key, new Set<V>().add(value));
}

export function removeFrom<K, V>(sets: Map<K, Set<V>>, key: K, value: V): void {
  const set = sets.get(key);
  if (set?.delete(value) && set.size === 0) sets.delete(key);
}

export function sameItems<T>(a: readonly T[], b: readonly T[]): boolean {
  return a.length === b.length && sharedStart(a, b) === a.length;
}

/** How many items two lists begin with in common. */
export function sharedStart<T>(a: readonly T[], b: readonly T[]): number {
  let count = 0;
  while (count < a.length && count < b.length && a[count] === b[count]) count++;
  return count;
}

/** By code unit, so that it is the same on every machine. */
export function order(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
