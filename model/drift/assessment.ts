import { type Path, valueAt } from "../path.ts";
import type { RawResource } from "../resource.ts";
import type { Attributes, Value } from "../value.ts";
import { Comparer } from "./compare.ts";
import { type Difference, isReal } from "./difference.ts";
import type { Reading, Unchecked } from "./observation.ts";

/** An observation with its differences classified, before any ignore rule. Values are in clear. */
export interface Assessment {
  /** By address. */
  differing: Differing[];
  unchecked: (Unchecked & { type: string })[];
  /** How many resources were read. */
  checked: number;
  failure?: string | undefined;
}

export const KINDS = ["changed", "deleted", "suspect"] as const;

/** A resource that is not as it is stored. A `suspect` entry stands for all that vanished from one provider. */
export interface Differing {
  address: string;
  type: string;
  kind: (typeof KINDS)[number];
  /** Only the top-level attributes that differ. */
  stored: Attributes;
  observed: Attributes;
  sensitive: Path[];
  differences: Difference[];
  note?: string | undefined;
  lostTo?: ParentUpdate | undefined;
  violations?: Violation[] | undefined;
}

/** The deployment that last updated the parent of a child that is gone. */
export interface ParentUpdate {
  stack: string;
  /** Its id. */
  deployment: string;
  parent: string;
  time: number;
}

/** A published policy that the observed state breaks, and the stored state does not. */
export interface Violation {
  policy: string;
  severity: string;
  address: string;
  message: string;
}

export function differingOf({ stored, observed }: Reading, differences: Difference[]): Differing {
  const names = new Set(differences.flatMap(({ path }) => path.slice(0, 1)));
  // Whether a `value` is a secret depends on the name beside it.
  if (names.has("value")) names.add("name").add("key");
  const pick = (side: RawResource | undefined): Attributes =>
    Object.fromEntries(Object.entries(side?.attributes ?? {}).filter(([name]) => names.has(name)));
  return {
    address: stored.address,
    type: stored.type,
    kind: observed ? "changed" : "deleted",
    stored: pick(stored),
    observed: pick(observed),
    sensitive: [
      ...new Map([...stored.sensitive, ...(observed?.sensitive ?? [])].map((path) => [`${path}`, path])).values(),
    ],
    differences,
  };
}

export function hasRealDrift({ differences }: Differing): boolean {
  return differences.some(isReal);
}

export function valuesOf(
  { stored, observed }: Pick<Differing, "stored" | "observed">,
  { path, storedPath = path, item }: Difference,
): { before: Value | undefined; after: Value | undefined } {
  return {
    before: item === "added" ? undefined : valueAt(stored, storedPath),
    after: item === "removed" ? undefined : valueAt(observed, path),
  };
}

/**
 * `whole` is the same wherever and however a difference is seen again. `origin` stays the same while its observed side
 * goes on changing.
 */
export function identify(differing: Differing, difference: Difference): { origin: string; whole: string } {
  const { path, item } = difference;
  if (path.length === 0) return { origin: differing.kind, whole: differing.kind };
  const comparer = new Comparer(differing.type);
  const { before, after } = valuesOf(differing, difference);
  const place = JSON.stringify(path.map((step) => (typeof step === "number" ? 0 : step)));
  const from = `${place} ${comparer.essence(before, path)}`;
  const whole = `${from} → ${comparer.essence(after, path)}`;
  return { origin: item ? whole : from, whole };
}

/** Whether a later version of the stored resource has taken in what was observed. */
export function hasAbsorbed({ attributes }: RawResource, differing: Differing, difference: Difference): boolean {
  const { path, item } = difference;
  const comparer = new Comparer(differing.type);
  const { before, after } = valuesOf(differing, difference);
  const isSame = (a: Value | undefined, b: Value | undefined): boolean =>
    comparer.essence(a, path) === comparer.essence(b, path);
  if (!item) return isSame(valueAt(attributes, path), after);
  const items = [valueAt(attributes, path.slice(0, -1)) ?? []].flat();
  return item === "added" ? items.some((each) => isSame(each, after)) : !items.some((each) => isSame(each, before));
}
