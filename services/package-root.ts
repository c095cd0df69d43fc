import { join } from "node:path";

/** A file that ships with the package. This module and the built chunks both lie one folder below the root. */
export function packagePath(...names: string[]): string {
  return join(import.meta.dirname, "..", ...names);
}
