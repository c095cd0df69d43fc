import { terraformType } from "../bridge/bridge.ts";
import { append } from "../groups.ts";
import { canonicalJson } from "../json.ts";
import { isWithin, type Path, type PathPattern } from "../path.ts";
import { type Attributes, equal, isEmpty, isObject, member, type Value } from "../value.ts";
import { type Difference, isReal, REAL, type Ruling } from "./difference.ts";
import { meaningOf } from "./embedded-json.ts";
import { EFFECTIVE_LABELS, isInFreeMap, isKnownUnordered, isProviderSwitch, volatilePaths } from "./known.ts";

type Side = Value | undefined;

/** The same place in both resources. The paths differ only below a list that has shifted. */
interface Place {
  path: Path;
  storedPath: Path;
}

/** Members by which an item of a list is recognised after it has changed. */
const IDENTIFIERS = ["name", "device_name", "deviceName", "id", "key"];

const equivalent = (rule: string): Ruling => ({ class: "equivalent", rule });

/** Compares resources of one type by the rules that need no other resource. */
export class Comparer {
  readonly #isVolatile: (path: Path) => boolean;
  #found: Difference[] = [];

  constructor(
    type: string,
    private readonly sets: PathPattern[] = [],
  ) {
    this.#isVolatile = volatilePaths(terraformType(type));
  }

  differences(stored: Attributes, observed: Attributes): Difference[] {
    this.#found = [];
    this.#members(stored, observed, { path: [], storedPath: [] });
    return this.#found.map((difference) => countLabelsOnce(difference, stored, observed));
  }

  /** The same text for two values at `path` that differ in nothing real. Empty for an empty value. */
  essence(value: Side, path: Path): string {
    if (value === undefined || value === null || this.#isVolatile(path)) return "";
    if (typeof value === "string") {
      const meaning = meaningOf(value);
      return meaning ? `json ${meaning.text}` : value === "" && !isInFreeMap(path) ? "" : JSON.stringify(value);
    }
    if (Array.isArray(value)) {
      const items = value.map((item, index) => this.essence(item, [...path, index]));
      return items.length === 0 ? "" : `[${(this.#isUnordered(path) ? items.sort() : items).join()}]`;
    }
    if (!isObject(value)) return canonicalJson(value);
    const members = Object.keys(value)
      .sort()
      .map((name) => [JSON.stringify(name), this.essence(value[name], [...path, name])])
      .filter(([, essence]) => essence !== "");
    return members.length === 0 ? "" : `{${members.join()}}`;
  }

  #isUnordered(path: Path): boolean {
    return (
      isKnownUnordered(path) || this.sets.some((pattern) => pattern.length === path.length && isWithin(path, pattern))
    );
  }

  #add({ path, storedPath }: Place, ruling: Ruling): void {
    this.#found.push({ path, ...(!equal([...path], [...storedPath]) && { storedPath }), ...ruling });
  }

  #value(stored: Side, observed: Side, place: Place): void {
    if (equal(stored, observed)) return;
    const bothAre = (isKind: (value: unknown) => boolean): boolean =>
      [stored, observed].every((side) => side === undefined || side === null || isKind(side));
    if (this.#isVolatile(place.path)) this.#add(place, { class: "volatile", rule: "changes-by-itself" });
    else if (isOtherChoice(stored, observed)) this.#add(place, REAL);
    else if (isEmpty(stored) && isEmpty(observed)) {
      const isNewKey = isInFreeMap(place.path) && (stored === "" || observed === "");
      this.#add(place, isNewKey ? REAL : equivalent("null-against-empty"));
    } else if (bothAre(isObject)) this.#members(stored, observed, place);
    else if (bothAre(Array.isArray)) this.#items((stored ?? []) as Value[], (observed ?? []) as Value[], place);
    else this.#add(place, ruleOnScalars(stored, observed, place.path));
  }

  #members(stored: Side, observed: Side, { path, storedPath }: Place): void {
    for (const name of [...new Set([...Object.keys(stored ?? {}), ...Object.keys(observed ?? {})])].sort()) {
      this.#value(member(stored, name), member(observed, name), {
        path: [...path, name],
        storedPath: [...storedPath, name],
      });
    }
  }

  #items(stored: Value[], observed: Value[], place: Place): void {
    const { path, storedPath } = place;
    const [removed, added] = [new Set(stored.keys()), new Set(observed.keys())];
    const pairBy = (keyOf: (item: Value, index: number) => string | undefined): [number, number][] => {
      const waiting = new Map<string | undefined, number[]>();
      for (const from of [...removed].reverse()) {
        const key = keyOf(stored[from]!, from);
        if (key !== undefined) append(waiting, key, from);
      }
      return [...added].flatMap((to): [number, number][] => {
        const from = waiting.get(keyOf(observed[to]!, to))?.pop();
        return from !== undefined && removed.delete(from) && added.delete(to) ? [[from, to]] : [];
      });
    };

    const pairs = [...pairBy((item, index) => this.essence(item, [...path, index])), ...pairBy(identifierOf)];
    pairs.sort(([, a], [, b]) => a - b);
    if (pairs.some(([from], index) => index > 0 && from < pairs[index - 1]![0])) {
      this.#add(place, this.#isUnordered(path) ? equivalent("set-order") : REAL);
    }
    if (!this.#isUnordered(path)) pairs.push(...pairBy((_, index) => String(index)));
    for (const [from, to] of pairs) {
      this.#value(stored[from], observed[to], { path: [...path, to], storedPath: [...storedPath, from] });
    }
    for (const from of removed) this.#found.push({ path: [...storedPath, from], item: "removed", ...REAL });
    for (const to of added) this.#found.push({ path: [...path, to], item: "added", ...REAL });
  }
}

function identifierOf(item: Value): string | undefined {
  const name = IDENTIFIERS.find((each) => !isEmpty(member(item, each)));
  return name && `${name} ${canonicalJson(member(item, name)!)}`;
}

function ruleOnScalars(stored: Side, observed: Side, path: Path): Ruling {
  if (typeof stored === "string" && typeof observed === "string") {
    const meaning = meaningOf(stored);
    if (meaning && meaning.text === meaningOf(observed)?.text) return equivalent(meaning.rule);
  }
  // Anywhere else, unset can stand for a default of true.
  const isFilledIn = (stored ?? null) === null && observed === false && isProviderSwitch(path);
  return isFilledIn ? equivalent("provider-switch") : REAL;
}

/** The name of an object's only member, if that is an empty block: `{allow: {}}` says all that it says by the name. */
function choiceOf(value: Side): string | undefined {
  const [only, ...others] = isObject(value) ? Object.entries(value).filter(([, each]) => each !== null) : [];
  return only && others.length === 0 && isObject(only[1]) && isEmpty(only[1]) ? only[0] : undefined;
}

function isOtherChoice(stored: Side, observed: Side): boolean {
  const [before, after] = [choiceOf(stored), choiceOf(observed)];
  return before !== undefined && after !== undefined && before !== after;
}

/** A tag is real drift only if the resource's effective tags differ, and then in one of its two places. */
function countLabelsOnce(difference: Difference, stored: Attributes, observed: Attributes): Difference {
  const [attribute, key] = difference.path;
  if (!isReal(difference) || typeof key !== "string") return difference;
  for (const [own, all] of EFFECTIVE_LABELS) {
    if ((attribute !== own && attribute !== all) || !(all in stored || all in observed)) continue;
    const label = (side: Attributes, name: string): Side => member(member(side, name), key) ?? undefined;
    const effective = (side: Attributes): Side => label(side, own) ?? label(side, all);
    const ownDiffers = !equal(label(stored, own), label(observed, own));
    // Stale own labels must not hide a change that only the effective ones show.
    const onlyAllDiffers = !ownDiffers && label(stored, all) !== undefined;
    const isCounted =
      onlyAllDiffers || (!equal(effective(stored), effective(observed)) && ownDiffers === (attribute === own));
    return isCounted ? difference : { ...difference, ...equivalent("effective-tags") };
  }
  return difference;
}
