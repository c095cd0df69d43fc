/** The pattern of an instance key: `[0]`, `["a"]`. */
export const KEY = String.raw`(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])`;
export const LAST_KEY = new RegExp(`${KEY}$`);
const EVERY_KEY = new RegExp(KEY, "g");
const MODULE_CALL = new RegExp(String.raw`module\.[^.[]+${KEY}?\.`, "gy");

/** What `dependencies` call a resource. It has no instance keys, so several resources can share it. */
export function dependencyName(address: string): string {
  return address.startsWith("urn:") ? address : address.replace(EVERY_KEY, "");
}

/** The modules that an address lies in, outermost first, each with its instance key and its dot. */
export function moduleCalls(address: string): string[] {
  return address.match(MODULE_CALL) ?? [];
}

/**
 * Whether an instance is among those that `dependent` means by its dependency name. Inside a module with several
 * instances, a resource refers to its own.
 */
export function isInScope(dependent: string, candidate: string): boolean {
  const [own, other] = [moduleCalls(dependent), moduleCalls(candidate)];
  const fork = own.findIndex((call, depth) => call !== other[depth]);
  return fork < 0 || fork >= other.length || dependencyName(own[fork]!) !== dependencyName(other[fork]!);
}

/** Names all the instances of an instance's resource: `aws_instance.app[*]`. */
export function allInstances(address: string): string {
  return address.startsWith("urn:") ? address : address.replace(LAST_KEY, "[*]");
}
