// The clobbers of the past whose children lie in another stack, which a policy cannot see from its own.
import { asTerraform, terraformPath, terraformType } from "../../model/bridge/bridge.ts";
import { inlineChildren, standaloneChildren } from "../../model/ownership/children.ts";
import { type Lookup, lookupIn } from "../../model/ownership/lookup.ts";
import type { Ownership } from "../../model/ownership/row.ts";
import { ownershipsOf } from "../../model/ownership/table.ts";
import { parsePath } from "../../model/path.ts";
import { cloudIdOf, type Resource } from "../../model/resource.ts";
import type { HistoryAnalysis } from "../../replay/analyzers/analysis.ts";
import type { Core } from "../core.ts";
import { deploymentOf, endOf } from "../drift/writes.ts";
import type { RevisionRow } from "../history/revisions.ts";
import type { StackView } from "../history/stack-view.ts";
import type { DeploymentRow } from "../history/timeline.ts";
import { Pacer } from "../pacer.ts";
import type { Range } from "../policies/schemas.ts";
import { accountsOf } from "./parties.ts";

/** A deployment that wrote a parent's list. */
interface Rewrite {
  stack: string;
  deployment: DeploymentRow;
  row: Ownership;
  before: Resource;
  after: Resource;
}

/** One version of a standalone child, and the time for which its stack held it. */
interface Held extends Resource {
  stack: string;
  since: number;
  until: number;
  approximate: boolean;
}

const STATES_IN_A_SLICE = 20;

/** By stack, the findings of `ownership/no-clobber` that lie between the replayed stacks. */
export async function pastClobbers(core: Core, ranges: Range[]): Promise<Map<string, HistoryAnalysis["findings"]>> {
  const found = new Map<string, HistoryAnalysis["findings"]>();
  if (ranges.length < 2) return found;
  const rewrites: Rewrite[] = [];
  await eachRevision(core, ranges, (view, revision) => rewrites.push(...rewritesOf(view, revision)));
  const types = new Set(rewrites.flatMap(({ row }) => row.children.map(({ type }) => type)));
  const lookup = lookupIn(types.size === 0 ? [] : await heldChildren(core, ranges, types));

  for (const rewrite of rewrites) {
    const names = [...new Set(lostIn(rewrite, lookup).map(({ address, stack }) => `${address} (in ${stack})`))];
    if (names.length === 0) continue;
    const { stack, deployment, after, row } = rewrite;
    const message = `its update removed ${names.join(", ")} from ${row.attribute}`;
    const finding = {
      address: after.address,
      verdict: "fail",
      message,
      from: deployment.number,
      to: deployment.number,
    } as const;
    found.set(stack, [...(found.get(stack) ?? []), finding]);
  }
  return found;
}

function lostIn({ stack, deployment, row, before, after }: Rewrite, lookup: Lookup<Held>): Held[] {
  const [had, has] = [before, after].map((side) => new Set(inlineChildren(side, row).map(({ key }) => key)));
  const children = standaloneChildren(after, row, lookup);
  // A stack that holds the same children is a copy of this one.
  const own = new Set(children.flatMap(({ resource }) => (resource!.stack === stack ? [cloudIdOf(resource!)] : [])));
  return children.flatMap(({ key, resource: child }) => {
    if (has!.has(key) || own.has(cloudIdOf(child!)) || child!.stack === stack) return [];
    // Times taken from files do not order two stacks, and a name can be in use in another AWS account. The parent's
    // earlier list then has to show that it had the child.
    const isTimed = !deployment.approximate && !child!.approximate;
    const isByName = accountsOf([after]).size > 0 && row.children.every(({ target }) => target !== "id");
    const existed = isTimed
      ? child!.since <= deployment.time && endOf(deployment) < child!.until
      : child!.until === Infinity;
    return existed && (had!.has(key) || (isTimed && !isByName)) ? [child!] : [];
  });
}

function rewritesOf(view: StackView, revision: RevisionRow): Rewrite[] {
  const { revisions } = view;
  const { type, mode } = revisions.name(revision);
  const rows = ownershipsOf(terraformType(type)).filter(({ kind, form }) => kind !== "reflected" && form !== "value");
  if (revision.action !== "update" || !revision.paths || mode !== "managed" || rows.length === 0) return [];
  const after = revisions.resource(revision)!;
  const changed = new Set(revision.paths.split("\n").map((path) => terraformPath(after, parsePath(path))[0]));
  const written = rows.filter(({ resent, attribute }) => resent || changed.has(parsePath(attribute)[0]));
  const before =
    written.length > 0 && revisions.resource(revisions.before(revision.identity, revision.position, 1)[0]!);
  if (!before) return [];
  const deployment = deploymentOf(view, revision);
  return written.map((row) => ({
    stack: view.stream.name,
    deployment,
    row,
    before: asTerraform(before),
    after: asTerraform(after),
  }));
}

async function heldChildren(core: Core, ranges: Range[], types: Set<string>): Promise<Held[]> {
  const held: Held[] = [];
  const latest = new Map<string, Held>();
  await eachRevision(core, ranges, (view, revision) => {
    if (revision.paths === null || !types.has(terraformType(view.revisions.name(revision).type))) return;
    const [stack, deployment] = [view.stream.name, deploymentOf(view, revision)];
    const earlier = latest.get(`${revision.identity} ${stack}`);
    if (earlier) earlier.until = Math.min(earlier.until, deployment.time);
    const resource = view.revisions.resource(revision);
    if (!resource) return;
    const address = view.redactor.text(resource.address);
    held.push({
      ...asTerraform(resource),
      address,
      stack,
      since: endOf(deployment),
      until: Infinity,
      approximate: deployment.approximate,
    });
    latest.set(`${revision.identity} ${stack}`, held.at(-1)!);
  });
  return held;
}

async function eachRevision(
  core: Core,
  ranges: Range[],
  visit: (view: StackView, revision: RevisionRow) => void,
): Promise<void> {
  const pacer = new Pacer();
  for (const { stack, to } of ranges) {
    const end = await core.history.read(stack, ({ timeline }) => timeline.numbered(to)?.position ?? 0);
    for (let after = 0; after < end; after += STATES_IN_A_SLICE) {
      await core.history.read(stack, (view) => {
        for (const revision of view.revisions.between(after, Math.min(end, after + STATES_IN_A_SLICE)))
          visit(view, revision);
      });
      await pacer.pause();
    }
  }
}
