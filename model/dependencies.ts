const INSTANCE_KEY = /\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g;
const MODULE_CALL = /module\.[^.[]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\./gy;

/** What `dependencies` call a resource. It has no instance keys, so several resources can share it. */
export function dependencyName(address: string): string {
  return address.startsWith("urn:") ? address : address.replace(INSTANCE_KEY, "");
}

/**
 * Whether an instance is among those that `dependent` means by its dependency name. Inside a module with several
 * instances, a resource refers to its own.
 */
export function isInScope(dependent: string, candidate: string): boolean {
  const [own, other] = [dependent.match(MODULE_CALL) ?? [], candidate.match(MODULE_CALL) ?? []];
  const fork = own.findIndex((call, depth) => call !== other[depth]);
  return fork < 0 || fork >= other.length || dependencyName(own[fork]!) !== dependencyName(other[fork]!);
}
