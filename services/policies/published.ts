// The policies and bundles in the log.
import { isDeepStrictEqual } from "node:util";
import { eq } from "drizzle-orm";
import type { LoggedEvent } from "../../model/events.ts";
import { Problem } from "../../model/problem.ts";
import type { Bundle } from "../../replay/bundle.ts";
import { matchesStack } from "../access/stack-name.ts";
import type { Core } from "../core.ts";
import { SYSTEM } from "../log/commit.ts";
import type { Database } from "../log/database.ts";
import type { Draft } from "../log/draft.ts";
import type { Pinned, Published } from "./events.ts";
import { policyBundles, policyVersions } from "./tables.ts";

export type PolicyRow = typeof policyVersions.$inferSelect;

/** A policy that can be run. */
export interface Chosen {
  policy: Pinned;
  bundle: Bundle;
  /** It is a built-in of this very release, and so needs no sandbox. */
  trusted?: boolean | undefined;
}

/** The versions in force, by name. */
export function activePolicies(db: Database): PolicyRow[] {
  return db.select().from(policyVersions).where(eq(policyVersions.active, true)).orderBy(policyVersions.name).all();
}

/** Oldest first. */
export function versionsOf(db: Database, name: string): PolicyRow[] {
  return db.select().from(policyVersions).where(eq(policyVersions.name, name)).orderBy(policyVersions.version).all();
}

/** Those that apply to a stack. Without one, those that apply to every stack. */
export function publishedFor(db: Database, stack: string | undefined): Published[] {
  return rowsFor(db, stack).map(({ policy }) => policy);
}

/** When the oldest of them was published. */
export function publishedSince(db: Database, stack: string): number {
  return Math.min(...rowsFor(db, stack).map(({ time }) => time));
}

export function storedBundle({ db, history: { store } }: Core, hash: string): Bundle {
  return (store.event(store.stream(SYSTEM)!, bundleEvent(db, hash)!) as LoggedEvent<"policy.stored">).raw;
}

/** Adds the bundles that the log does not have yet. */
export function storeBundles(db: Database, draft: Draft, chosen: Chosen[]): void {
  for (const [hash, { code, map }] of new Map(chosen.map(({ policy, bundle }) => [policy.hash, bundle]))) {
    if (bundleEvent(db, hash) === undefined) draft.add({ type: "policy.stored", data: { hash }, raw: { code, map } });
  }
}

interface Publication {
  policy: Published;
  /** False if the version in force was already the same. */
  changed: boolean;
}

/** A new version keeps the stacks of the one in force, unless `settings` names others. */
export function publish(
  core: Core,
  actor: string,
  chosen: Chosen[],
  settings: Partial<Pick<Published, "level" | "stacks">>,
): Promise<Publication[]> {
  return core.log.write(SYSTEM, actor, (draft) => {
    storeBundles(core.db, draft, chosen);
    return chosen.map(({ policy: given }) => {
      const last = versionsOf(core.db, given.name).at(-1);
      const current = last?.active ? last.policy : undefined;
      const stacks = settings.stacks ?? current?.stacks;
      const wanted = {
        ...given,
        level: settings.level ?? given.level,
        stacks: stacks?.includes("*") ? undefined : stacks,
      };
      const same: Published = JSON.parse(JSON.stringify({ ...wanted, version: current?.version }));
      if (isDeepStrictEqual(same, current)) return { policy: same, changed: false };
      const policy = { ...wanted, version: (last?.version ?? 0) + 1 };
      draft.add({ type: "policy.published", data: policy });
      return { policy, changed: true };
    });
  });
}

export function withdraw(core: Core, actor: string, name: string): Promise<void> {
  return core.log.write(SYSTEM, actor, (draft) => {
    if (!versionsOf(core.db, name).at(-1)?.active) throw new Problem("not-found", `${name} is not a published policy`);
    draft.add({ type: "policy.withdrawn", data: { name } });
  });
}

function rowsFor(db: Database, stack: string | undefined): PolicyRow[] {
  return activePolicies(db).filter(
    ({ policy: { stacks } }) => !stacks || (stack !== undefined && stacks.some((glob) => matchesStack(glob, stack))),
  );
}

function bundleEvent(db: Database, hash: string): number | undefined {
  return db.select().from(policyBundles).where(eq(policyBundles.hash, hash)).get()?.event;
}
