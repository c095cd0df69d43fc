import { ne } from "drizzle-orm";
import { Problem } from "../../model/problem.ts";
import { authorize, type Caller, canSee } from "../access/caller.ts";
import { matchesStack } from "../access/stack-name.ts";
import type { History } from "../history/history.ts";
import { SYSTEM } from "../log/commit.ts";
import { query } from "../log/database.ts";
import { ERASED } from "../log/store.ts";
import { streams } from "../log/tables.ts";

const heads = query((db) =>
  db.select({ name: streams.name, version: streams.version }).from(streams).where(ne(streams.wrappedKey, ERASED)),
);

/** The version of each of the caller's stacks that has one of the names or globs, in the order of their names. */
export function stackVersions({ db }: History, caller: Caller, globs?: string[]): Map<string, number> {
  const isWanted = (name: string): boolean =>
    name !== SYSTEM && canSee(caller, name) && (globs?.some((glob) => matchesStack(glob, name)) ?? true);
  const rows = heads(db).values() as [string, number][];
  return new Map(rows.filter(([name]) => isWanted(name)).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** A glob stands for those that the caller can see, but a stack that is named in full must be one of them. */
export function authorizeNamed(caller: Caller, globs: string[] = []): void {
  for (const name of globs) if (!/[*?{[(]/.test(name)) authorize(caller, "reader", name);
}

/** Like `stackVersions`, but a misspelt stack is an error: it must not pass for a stack with nothing to report. */
export function selectStacks(history: History, caller: Caller, globs?: string[]): string[] {
  authorizeNamed(caller, globs);
  const names = [...stackVersions(history, caller, globs).keys()];
  const unmatched = globs?.find((glob) => !names.some((name) => matchesStack(glob, name)));
  if (unmatched === undefined) return names;
  throw new Problem("not-found", `there is no stack named ${unmatched}; \`statetape stacks\` lists them`);
}
