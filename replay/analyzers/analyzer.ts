// What an analyzer is given, and what it answers. Every value is plain JSON, with its secrets already hidden.
import { terraformType } from "../../model/bridge/bridge.ts";
import type { Path } from "../../model/path.ts";
import type { Resource } from "../../model/resource.ts";
import { type Attributes, isObject, type Value } from "../../model/value.ts";
import { matchesGlob } from "../glob.ts";
import type { AnalyzedPolicy } from "./analysis.ts";

/**
 * What analyzers can ask for besides resources: each resource's own JSON, and the tool's whole documents.
 * `values` adds what `show -json` prints to the state.
 */
export const PARTS = ["items", "state", "values", "plan"] as const;
export type Part = (typeof PARTS)[number];

export interface Needs {
  parts: Part[];
  /** The members of a plan that are read, if not all. */
  planMembers?: string[] | undefined;
}

/** A document cut down to one resource that has hidden values, or (with no address) to what lies outside resources. */
export interface Excerpt {
  address: string;
  type: string;
  document: Attributes;
  /** At the gate: the document with a stand-in for each value that is not known yet. */
  filled?: Attributes | undefined;
}

export interface Entry {
  key: string;
  resource: Resource;
  /** The resource as its tool wrote it. */
  item?: Attributes | undefined;
  excerpt?: Excerpt | undefined;
}

/** One step of a JSON Patch. */
export interface PatchStep {
  op: "add" | "remove" | "replace";
  path: string;
  value?: Value;
}

/** Where a document has hidden values. */
export interface Hidden {
  excerpts: Excerpt[];
  /** At the gate: the whole document, with a stand-in for each value that is not known yet. */
  filled?: Attributes | undefined;
}

/** Its excerpts are those that no entry has. */
export interface StatePart extends Hidden {
  /** From the state of the frame before. The first replaces the whole. */
  patch: PatchStep[];
  members: string[];
}

export interface PlanPart extends Hidden {
  document: Attributes;
  addresses: string[];
  /** Of a recorded plan: the attributes that were known only after the apply. */
  unknown: [type: string, attribute: string][];
}

/** What one deployment changed. */
export interface Frame {
  deployment: number;
  /** Its state is encrypted, and so has no entries. */
  opaque?: boolean | undefined;
  put: Entry[];
  drop: string[];
  moves?: [from: string, to: string][] | undefined;
  state?: StatePart | undefined;
  plan?: PlanPart | undefined;
}

/** A stack after a frame. */
export interface Scene {
  stack: string | undefined;
  entries: ReadonlyMap<string, Entry>;
  frame: Frame;
  /** Whether its entries may differ from those of the scene before. */
  changed: boolean;
}

export interface Finding {
  policy: string;
  /** A check of one resource can leave it out. */
  address?: string | undefined;
  verdict: "fail" | "unknown" | "error";
  message: string;
}

/** A running analyzer. If a check throws a `Problem`, it is broken: all that it has yet to check is an `error`. */
export interface Analyzer extends Needs {
  policies: AnalyzedPolicy[];
  matches(policy: string, resource: Resource, stack: string | undefined): boolean;
  resources?: ResourceChecks | undefined;
  stack?: StackChecks | undefined;
  /** What the user must be told, by policy. */
  notes?: Map<string, Set<string>>;
  close(): void;
}

interface ResourceChecks {
  policies: string[];
  /** All that the checks of a resource depend on. Equal subjects are checked once. */
  subject(entry: Entry, scene: Scene): Value;
  check(subjects: Value[]): Promise<Finding[][]>;
}

export interface StackChecks {
  policies: string[];
  /** Called for each frame, in order. Undefined means the same as for the frame before. */
  check(scene: Scene): Promise<Finding[] | undefined>;
}

/** Whether a JSON value stands for a secret, or for what a plan does not know yet. */
export function isHidden(value: Value | undefined): value is Attributes {
  return isObject(value) && ("$secret" in value || "$unknown" in value);
}

export function hiddenPathsIn(value: Value | undefined): Path[] {
  if (isHidden(value)) return [[]];
  const members = Array.isArray(value) ? [...value.entries()] : isObject(value) ? Object.entries(value) : [];
  return members.flatMap(([step, inner]) => hiddenPathsIn(inner).map((path) => [step, ...path]));
}

/** As in every policy, `*` stands for any text and matches only managed resources, and a data source reads `data.TYPE`. */
export function typeMatcher(pattern: string): (resource: Pick<Resource, "type" | "mode">) => boolean {
  return ({ type, mode }) =>
    mode === "data"
      ? pattern.startsWith("data.") && matchesGlob(pattern, `data.${type}`)
      : pattern === type ||
        (mode === "managed" && [type, terraformType(type)].some((name) => matchesGlob(pattern, name)));
}
