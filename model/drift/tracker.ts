// Turns a series of looks into findings that open, change and close.
import { type Assessment, type Differing, hasRealDrift, identify } from "./assessment.ts";
import { type Difference, isReal } from "./difference.ts";
import { covers, type DatedRule, rulesAt } from "./ignore.ts";

export const LOOK_SOURCES = ["providers", "tool", "file", "plan"] as const;

export interface Look {
  /** The version of its event. */
  version: number;
  time: number;
  /** The rules in force at this time judge it, however old the file was. */
  recordedAt: number;
  source: (typeof LOOK_SOURCES)[number];
  /** The version of the state that it was compared with, if the history has it. */
  state: number | undefined;
  /** Missing for a plan that shows no drift at all: it may not have refreshed, so it proves little. */
  assessment: Assessment | undefined;
}

export type AssessedLook = Look & { assessment: Assessment };

export interface Acceptance {
  time: number;
  actor: string;
  address: string;
  reason: string;
  /** The `whole` identities of the differences. They stay muted for as long as they are seen unchanged. */
  differences: string[];
}

/** Real drift of one resource, and the latest look that saw it. */
export interface Sighting {
  differing: Differing;
  look: Look;
}

export type End =
  | { how: "cleared"; time: number; look: Look }
  | { how: "accepted" | "ignored"; time: number; actor: string; reason: string };

export interface Finding extends Sighting {
  id: string;
  /** The real differences that nobody has muted. */
  differences: Difference[];
  first: Sighting;
  firstSeen: number;
  lastClean: number | undefined;
  /** When its differences changed while it was open. */
  changes: number[];
  end?: End | undefined;
}

export interface Surroundings {
  rules: DatedRule[];
  /** Whether a deployment wrote the resource after a sighting, and before a look. */
  wasDeployed(sighting: Sighting, look: Look): boolean;
}

export class Tracker {
  /** In the order in which they opened. */
  readonly findings: Finding[] = [];
  readonly open = new Map<string, Finding>();
  readonly looks: AssessedLook[] = [];
  /** By a look's version: how many resources it found drifted, muted ones aside. */
  readonly drifted = new Map<number, number>();
  rules: DatedRule[] = [];
  readonly #sightings = new Map<string, Sighting>();
  readonly #accepted = new Map<string, Map<string, Acceptance>>();

  constructor(private readonly around: Surroundings) {}

  look(look: Look): void {
    const real = look.assessment?.differing.filter(hasRealDrift) ?? [];
    for (const [address, sighting] of this.#sightings) {
      const wasRead = look.assessment !== undefined && hasRead(look.assessment, address);
      // A history of plans may never look at it again.
      if (wasRead || (look.source === "plan" && this.around.wasDeployed(sighting, look)))
        this.#sightings.delete(address);
    }
    for (const differing of real) this.#sightings.set(differing.address, { differing, look });
    for (const [address, accepted] of this.#accepted) {
      const seen = new Set(this.#real(address).map(({ whole }) => whole));
      for (const whole of accepted.keys()) if (!seen.has(whole)) accepted.delete(whole);
    }
    this.rules = rulesAt(this.around.rules, look.recordedAt);
    this.#reconcile(look.time, look);
    const seen = real.filter(({ address, kind }) => kind !== "suspect" && this.open.has(address));
    this.drifted.set(look.version, seen.length);
    if (look.assessment) this.looks.push(look as AssessedLook);
  }

  accept(acceptance: Acceptance): void {
    const accepted = this.#accepted.get(acceptance.address) ?? new Map();
    for (const whole of acceptance.differences) accepted.set(whole, acceptance);
    this.#accepted.set(acceptance.address, accepted);
    this.pass(acceptance.time);
  }

  /** Lets time pass: a rule that starts or ends closes or opens findings without a new look. */
  pass(time: number): void {
    this.rules = rulesAt(this.around.rules, time);
    this.#reconcile(time, this.looks.at(-1));
  }

  /** What mutes a real difference now, if anything does. */
  muting(differing: Differing, difference: Difference): DatedRule | Acceptance | undefined {
    const accepted = this.#accepted.get(differing.address)?.get(identify(differing, difference).whole);
    // Doubt about a whole observation is never silenced by a rule that was meant for resources.
    if (accepted || differing.kind === "suspect") return accepted;
    return this.rules.find((rule) => covers(rule, differing, difference.path));
  }

  #real(address: string): { difference: Difference; origin: string; whole: string }[] {
    const { differing } = this.#sightings.get(address) ?? {};
    return (
      differing?.differences.filter(isReal).map((each) => ({ difference: each, ...identify(differing, each) })) ?? []
    );
  }

  #reconcile(time: number, look: Look | undefined): void {
    for (const address of new Set([...this.open.keys(), ...this.#sightings.keys()])) {
      const [sighting, finding] = [this.#sightings.get(address), this.open.get(address)];
      const active = this.#real(address).filter(({ difference }) => !this.muting(sighting!.differing, difference));
      const differences = active.map(({ difference }) => difference);
      const known = finding?.differences.map((each) => identify(finding.differing, each)) ?? [];
      // Against a new state, drift with nothing in common is a new story, and the old one has an ending of its own.
      const continues = (): boolean =>
        finding?.look.state === sighting?.look.state ||
        active.some(({ origin }) => known.some((old) => old.origin === origin));
      if (finding && active.length > 0 && continues()) {
        const spell = (all: { whole: string }[]): string => `${all.map(({ whole }) => whole).sort()}`;
        if (spell(known) !== spell(active)) finding.changes.push(time);
        Object.assign(finding, sighting, { differences });
        continue;
      }
      if (finding) this.#close(finding, new Set(known.map(({ whole }) => whole)), time, look!);
      if (active.length > 0) this.#begin(sighting!, differences, time);
    }
  }

  #close(finding: Finding, known: Set<string>, time: number, look: Look): void {
    const { address } = finding.differing;
    const remaining = this.#real(address).find(({ whole }) => known.has(whole));
    const muting = remaining && this.muting(this.#sightings.get(address)!.differing, remaining.difference);
    finding.end = muting
      ? { how: "id" in muting ? "ignored" : "accepted", time, actor: muting.actor, reason: muting.reason }
      : { how: "cleared", time, look };
    this.open.delete(address);
  }

  #begin(sighting: Sighting, differences: Difference[], time: number): void {
    const { address } = sighting.differing;
    const lastClean = this.looks.findLast(
      ({ assessment }) =>
        hasRead(assessment, address) &&
        !assessment.differing.some((each) => each.address === address && hasRealDrift(each)),
    )?.time;
    const id = `${sighting.look.version}-${shortHash(`${address} ${time}`)}`;
    const finding = { ...sighting, id, differences, first: sighting, firstSeen: time, lastClean, changes: [] };
    this.open.set(address, finding);
    this.findings.push(finding);
  }
}

const uncheckedSets = new WeakMap<Assessment, Set<string>>();

function hasRead(assessment: Assessment, address: string): boolean {
  if (!uncheckedSets.has(assessment))
    uncheckedSets.set(assessment, new Set(assessment.unchecked.map((each) => each.address)));
  return assessment.failure === undefined && !uncheckedSets.get(assessment)!.has(address);
}

/** FNV-1a. It only has to tell apart the findings of one look. */
function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (let index = 0; index < text.length; index++) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(text.charCodeAt(index))) * 0x100000001b3n);
  }
  return hash.toString(36).slice(-8);
}
