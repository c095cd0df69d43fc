// What the evaluator and the code in the sandbox say to each other. It all crosses as JSON text.
import type { Path } from "../model/path.ts";

/** Names a resource in one of three views: its identity times `VIEWS`, plus the view. */
export type Handle = number;
export const [CURRENT, PREVIOUS, REFRESHED, VIEWS] = [0, 1, 2, 3];

/** A value that JSON cannot carry, and where it belongs. `text` is a digest, a name, digits or a reason. */
export type Special = [path: Path, kind: "secret" | "pending" | "number" | "unknown", text: string];

/** A value with null in the place of each special one. It is empty for undefined. */
export type Wire = [value?: unknown, specials?: Special[]];

export type Query =
  | [kind: "attribute" | "children" | "lastChanged", Handle, attribute: string]
  | [kind: "name" | "names" | "tainted" | "exists" | "action" | "dependencies" | "dependents", Handle]
  | [kind: "all", view: number, type: string]
  | [kind: "where", view: number, type: string, path: string, key: string]
  | [kind: "time"];

/** The cell that holds the answer to a query, and that answer. */
export type Answer = [cell: number, Wire];

export interface Batch {
  /** Cells that have a new answer, and cells to forget. */
  changed: Answer[];
  dropped: number[];
  /** For each check: the policy's index, the resource's handle, and 1 if the reads of its last run are still known. */
  checks: number[];
}

/** What a check said, unless it passed. */
export interface Outcome {
  verdict: "fail" | "unknown" | "error";
  messages: string[];
  chain: string[];
  /** Of an error, in terms of the bundle. */
  stack?: string | undefined;
}

/** The cells that a check read, or null if they are those of its last run, and its outcome. */
export type Ran = [reads: number[] | null, outcome?: Outcome];

/** A policy of a loaded bundle, and the configuration to run it with. */
export interface Selection {
  bundle: number;
  name: string;
  config: unknown;
}

/** The variable through which the twin of a bundle reports its comparisons. */
export const WATCHER = "__watcher";

/** The side that runs policies. */
export interface Guest {
  /** Begins anew, with no cell known. `ask` takes a `Query` and gives an `Answer`. */
  start(selections: string, ask: (query: string) => string): void;
  /** Takes a `Batch`, and gives a `Ran` for each check. */
  run(batch: string): string;
}

/** How `where` spells the value that it looks for. Tokens begin with a letter of their own. */
export function scalarKey(value: unknown): string {
  return typeof value === "string" ? `"${value}` : `=${String(value)}`;
}

export function tokenKey(kind: "secret" | "pending", text: string): string {
  return kind[0] + text;
}
