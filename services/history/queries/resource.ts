import { append } from "../../../model/groups.ts";
import { comparePaths, eachLeaf, formatPath, type Path, parsePath } from "../../../model/path.ts";
import { Problem } from "../../../model/problem.ts";
import type { RawResource } from "../../../model/resource.ts";
import { formatTime } from "../../../model/time.ts";
import type { Value } from "../../../model/value.ts";
import { mapInSlices, type Sliced } from "../../pacer.ts";
import type { RevisionRow } from "../revisions.ts";
import type { StackView } from "../stack-view.ts";
import { storedPath } from "../stored-path.ts";
import { type ChangeView, viewChange } from "./diff.ts";
import { numericCursor, PAGE_BYTES, type Page, type PageRequest, toPage } from "./page.ts";
import type { Point } from "./point.ts";

const END = Number.MAX_SAFE_INTEGER;
const BLAME_BATCH = 200;

/** The deployment that made a revision. */
export interface Origin {
  deployment: number;
  actor: string;
  time: string;
  /** Who the client said was behind it. */
  who?: string | undefined;
}

export function originOf({ timeline, redactor }: StackView, position: number): Origin {
  const state = timeline.state(position)!;
  const { number, actor, claims } = timeline.deployment(state.deployment)!;
  return { deployment: number, actor, time: formatTime(state.time), who: claims.who && redactor.text(claims.who) };
}

/** A resource's changes, newest first, across its moves. Any address that it has had finds it. */
export function* resourceHistory(
  view: StackView,
  address: string,
  request: PageRequest,
): Sliced<Page<ChangeView & Origin>> {
  const { revisions } = view;
  const { identity } = revisions.lastAt(address, END) ?? neverSeen(view, address);
  const fetched = revisions.before(identity, numericCursor(request) ?? END, request.limit + 1);
  let limit = 0;
  for (let bytes = 0; limit < request.limit && bytes <= PAGE_BYTES; limit++) bytes += fetched[limit]?.length ?? 0;
  const rows = fetched.slice(0, limit + 1);
  const { items, next } = toPage(rows, { limit }, (row) => row.position);
  const resources = (yield* mapInSlices(rows.toReversed(), (row) => revisions.resource(row))).reverse();
  const changes = yield* mapInSlices(items.entries(), ([index, { action, position, paths }]) => {
    if (paths === null) return [];
    const change = viewChange({ action, before: resources[index + 1], after: resources[index] }, view.redactor);
    return [{ ...originOf(view, position), ...change }];
  });
  return { items: changes.flat(), next };
}

export type Blame = Origin & { path: string; value: Value };

/** For each value of a resource at a point, the deployment that last changed it. */
export function blame(view: StackView, address: string, point: Point): Blame[] {
  const { revisions } = view;
  const position = point.state?.position ?? 0;
  if (point.state?.resources === null) view.snapshot(point.state);
  const last = revisions.lastAt(address, position) ?? absent(view, address, point, "did not exist yet");
  const current = revisions.before(last.identity, position + 1, 1)[0]!;
  if (current.length === 0)
    absent(view, address, point, `was removed in deployment ${originOf(view, current.position).deployment}`);
  if (current.position !== last.position)
    absent(view, address, point, `had moved to ${revisions.name(current).address}`);

  const leaves = leavesOf(view, revisions.resource(current)!);
  /** For each stored path, the leaves at or below it. */
  const below = new Map<string, string[]>();
  for (const [leaf, { stored }] of leaves) for (const prefix of prefixesOf(stored)) append(below, prefix, leaf);

  const unblamed = new Set(leaves.keys());
  for (const revision of revisionsBack(view, current)) {
    // A change below a leaf is one that emptied it, or one inside a secret.
    const touched = (changed: string): string[] => below.get(changed) ?? prefixesOf(parsePath(changed));
    const paths =
      revision.action === "create" ? [...unblamed] : (revision.paths || undefined)?.split("\n").flatMap(touched);
    for (const leaf of paths ?? []) if (unblamed.delete(leaf)) leaves.get(leaf)!.position = revision.position;
    if (unblamed.size === 0) break;
  }
  const origins = new Map(
    [...new Set(Array.from(leaves.values(), (leaf) => leaf.position!))].map((at) => [at, originOf(view, at)]),
  );
  return [...leaves.values()]
    .sort((a, b) => comparePaths(a.shown, b.shown))
    .map(({ shown, value, position }) => ({ path: formatPath(shown), value, ...origins.get(position!)! }));
}

interface Leaf {
  shown: Path;
  stored: Path;
  value: Value;
  position?: number;
}

/** The values that a reader sees, by their stored paths. */
function leavesOf({ redactor, stream }: StackView, resource: RawResource): Map<string, Leaf> {
  const realNames = new Map<string | number, string>();
  eachLeaf(resource.attributes, (_, path) => {
    for (const step of path) if (typeof step === "string") realNames.set(redactor.name(step), step);
  });
  const leaves = new Map<string, Leaf>();
  eachLeaf(redactor.resource(resource).attributes, (value, path) => {
    const real = path.map((step) => realNames.get(step) ?? step);
    const stored = storedPath(stream, real);
    leaves.set(formatPath(stored), { shown: [...path], stored, value });
  });
  return leaves;
}

function prefixesOf(path: Path): string[] {
  return path.map((_, index) => formatPath(path.slice(0, index + 1)));
}

function* revisionsBack({ revisions }: StackView, from: RevisionRow): Generator<RevisionRow> {
  for (let rows = [from]; rows.length > 0; rows = revisions.before(from.identity, rows.at(-1)!.position, BLAME_BATCH))
    yield* rows;
}

function neverSeen({ stream }: StackView, address: string): never {
  throw new Problem(
    "not-found",
    `${stream.name} has never had ${address}; \`statetape state ${stream.name}\` lists its addresses`,
  );
}

function absent(view: StackView, address: string, { deployment }: Point, why: string): never {
  if (!view.revisions.lastAt(address, END)) neverSeen(view, address);
  throw new Problem("not-found", `${address} is not in ${view.stream.name} at deployment ${deployment}: it ${why}`);
}
