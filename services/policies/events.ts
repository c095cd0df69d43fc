import { and, eq } from "drizzle-orm";
import type { Bundle } from "../../replay/bundle.ts";
import type { Description } from "../../replay/description.ts";
import type { Projection } from "../history/projection.ts";
import type { PolicySummary, ProposalFinding, Range, Totals } from "./schemas.ts";
import { evaluations, policyBundles, policyVersions, replays, waivers } from "./tables.ts";

/** A policy with its bundle's hash and its final configuration. */
export type Pinned = Description & { hash: string; version?: number | undefined; builtIn?: boolean | undefined };

export type Published = Pinned & { version: number; stacks?: string[] | undefined };

export interface RecordedReplay {
  id: string;
  /** Each one's `result` is a digest of its findings. An analyzer has only a name, a hash and that. */
  policies: { name: string; hash: string; result: string; pinned?: Pinned | undefined }[];
  /** `last` is the id of the deployment `to`, whose number shifts if earlier history is attached. */
  ranges: (Range & { last?: string | undefined })[];
  totals: Totals;
}

export interface Evaluation {
  policies: PolicySummary[];
  findings: ProposalFinding[];
}

/** `timeless` says that no check read the time. */
export type Evaluated = Evaluation & { timeless: boolean };

export interface Verdicts {
  policies: { name: string; version?: number | undefined; hash: string }[];
  findings: Pick<ProposalFinding, "policy" | "address" | "verdict" | "introduced">[];
}

declare module "../../model/events.ts" {
  interface EventPayloads {
    "policy.stored": { data: { hash: string }; raw: Bundle };
    "policy.published": { data: Published };
    "policy.withdrawn": { data: { name: string } };
    "policy.replayed": { data: RecordedReplay };
    /**
     * `basis` is a digest of the deployment, state and policies. It and `raw`, whose messages can quote values, serve
     * `compliance`, so a deployment that was no longer the latest has neither.
     */
    "policy.evaluated": { data: Verdicts & { basis?: string }; raw: Evaluated | undefined };
    "waiver.granted": {
      data: {
        id: string;
        policy: string;
        stack: string;
        address?: string | undefined;
        reason: string;
        expires: string;
      };
    };
    "waiver.revoked": { data: { id: string } };
  }
}

export const policiesProjection: Projection = {
  name: "policies",
  version: 1,
  tables: [policyBundles, policyVersions, waivers, replays, evaluations],

  fold({ db }, { id: stream }, logged) {
    const { version: event, time, actor } = logged;
    const retire = (name: string): unknown =>
      db.update(policyVersions).set({ active: false }).where(eq(policyVersions.name, name)).run();
    switch (logged.type) {
      case "policy.stored":
        db.insert(policyBundles).values({ stream, hash: logged.data.hash, event }).run();
        break;
      case "policy.published": {
        const { name, version } = logged.data;
        retire(name);
        db.insert(policyVersions)
          .values({ stream, name, version, policy: logged.data, time, actor, active: true })
          .run();
        break;
      }
      case "policy.withdrawn":
        retire(logged.data.name);
        break;
      case "policy.replayed":
        db.insert(replays).values({ stream, id: logged.data.id, event, time, actor, replay: logged.data }).run();
        break;
      case "policy.evaluated": {
        const row = { stream, event };
        db.insert(evaluations).values(row).onConflictDoUpdate({ target: evaluations.stream, set: row }).run();
        break;
      }
      case "waiver.granted":
        db.insert(waivers)
          .values({ stream, ...logged.data, actor, created: time, expires: Date.parse(logged.data.expires) })
          .run();
        break;
      case "waiver.revoked":
        db.update(waivers)
          .set({ revoked: time })
          .where(and(eq(waivers.stream, stream), eq(waivers.id, logged.data.id)))
          .run();
        break;
    }
  },
};
