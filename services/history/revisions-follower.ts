import { and, desc, eq, max, sql } from "drizzle-orm";
import { isMaterial, pairChanges } from "../../model/changes.ts";
import { diffValues } from "../../model/diff.ts";
import { formatPath } from "../../model/path.ts";
import { type Change, keyOf, type RawResource, type ResourceName } from "../../model/resource.ts";
import { changedMembers } from "../../model/secrets/changed-members.ts";
import { OUTPUTS_SCOPE, Recogniser } from "../../model/secrets/recognise.ts";
import type { Redactor } from "../../model/secrets/redactor.ts";
import { equal, type Value } from "../../model/value.ts";
import { type Database, direct, placeholders, query } from "../log/database.ts";
import type { Stream } from "../log/store.ts";
import { mapInSlices, type Sliced } from "../pacer.ts";
import type { Changed, Snapshot } from "../record/snapshot.ts";
import type { History } from "./history.ts";
import type { Follower } from "./projection.ts";
import { type RevisionRow, Revisions, slotsAt } from "./revisions.ts";
import { statesMark, storeStateSecrets } from "./secrets.ts";
import { storedPath } from "./stored-path.ts";
import { revisions, slots, stateSecrets } from "./tables.ts";
import type { StateRow } from "./timeline.ts";

const p = sql.placeholder;
const inSlots = eq(slots.stream, p("stream"));
const inRevisions = eq(revisions.stream, p("stream"));

const lastSlot = query((db) =>
  db
    .select({ id: max(slots.id) })
    .from(slots)
    .where(inSlots),
);
const insertSlot = query((db) => db.insert(slots).values(placeholders(slots)));
const lastIdentity = query((db) =>
  db
    .select({ id: revisions.identity })
    .from(revisions)
    // The plus keeps SQLite to the index by identity.
    .where(and(inRevisions, sql`+${revisions.position} < ${p("position")}`))
    .orderBy(desc(revisions.identity))
    .limit(1),
);
const insertRevision = direct((db) => db.insert(revisions).values(placeholders(revisions)).onConflictDoNothing());

/** Turns each state into the resources that it changed, and learns its secrets. */
export const revisionsFollower: Follower = {
  name: "revisions",
  version: 3,
  tables: [slots, revisions, stateSecrets],

  *fold(history, stream, state) {
    if (state.resources === null) return;
    const timeline = history.timeline(stream);
    const earlier = timeline.readableState(state.position - 1);
    const previous = earlier && history.snapshots.get(stream, earlier);
    const snapshot = history.snapshots.get(stream, state);
    const { before, after } = yield* snapshot.changedSince(previous);
    const changes = pairChanges(before, after, timeline.deployment(state.deployment)!.intent);

    const recogniser = new Recogniser();
    yield* recogniseChanged(recogniser, snapshot, { before, after }, changes, history.redactors.reported(stream));
    if (previous) yield* recognisePast(recogniser, history, stream, { state, after, changes });
    const recognised = recogniser.result((text) => snapshot.identifiedBy(text));
    yield* storeStateSecrets(history.db, stream, recognised);
    yield* addRevisions(history, stream, { state, snapshot, changes });
  },
};

function* recogniseChanged(
  recogniser: Recogniser,
  snapshot: Snapshot,
  { before, after }: Changed,
  changes: Change<RawResource>[],
  reported: Redactor,
): Sliced<void> {
  const formerByKey = new Map(before.map((resource) => [keyOf(resource), resource]));
  for (const resource of after) {
    const former = formerByKey.get(keyOf(resource));
    const [old, next] = former ? changedMembers(former, resource) : [undefined, resource];
    recogniser.resource(next, reported.marks(resource));
    // A mark that comes late covers the value that it replaces.
    if (old && !equal(old.sensitive as Value, next.sensitive as Value))
      recogniser.value(old.attributes, next.sensitive);
    yield;
  }
  // Marks follow a move in both directions.
  for (const { action, before: old, after: next } of changes) {
    if (action !== "move") continue;
    recogniser.resource({ ...old!, sensitive: next!.sensitive });
    for (const path of old!.sensitive) recogniser.mark(next!.address, path);
    yield;
  }
  const { values, sensitive } = snapshot.header.outputs;
  recogniser.value(values, sensitive);
  for (const path of sensitive) recogniser.mark(OUTPUTS_SCOPE, path);
}

/** A mark that is new to the stack covers every value that the resource has had there, and so their copies too. */
function* recognisePast(
  recogniser: Recogniser,
  history: History,
  stream: Stream,
  { state: { position }, after, changes }: Omit<Folded, "snapshot"> & Pick<Changed, "after">,
): Sliced<void> {
  const past = new Revisions(history, stream);
  const origins = new Map(changes.map((change) => [change.after, change.before]));
  for (const resource of after) {
    const marks = resource.sensitive.filter(
      (path) => !statesMark(history.db, stream, [resource.address, formatPath(path)]),
    );
    const { address, deposed } = origins.get(resource) ?? resource;
    const last = marks.length > 0 ? past.lastAt(address, position - 1, deposed) : undefined;
    for (const row of last ? past.before(last.identity, position, position) : []) {
      recogniser.value(past.resource(row)?.attributes ?? null, marks);
      yield;
    }
    yield;
  }
}

interface Folded {
  state: StateRow;
  snapshot: Snapshot;
  changes: Change<RawResource>[];
}

function* addRevisions(history: History, owner: Stream, { state, snapshot, changes }: Folded): Sliced<void> {
  const [db, stream, earlier] = [history.db, owner.id, new Revisions(history, owner)];
  let identities = lastIdentity(db).get({ stream, position: state.position })?.id ?? 0;
  // All identities are looked up first, since resources can swap addresses.
  const known = yield* mapInSlices(changes, (change) => lastOf(earlier, state.position, change));
  const taken = new Set(known.map((last, index) => changes[index]!.before && last?.identity));
  for (const [index, change] of changes.entries()) {
    const [{ action, before, after }, last] = [change, known[index]];
    const identity = last && (before || !taken.has(last.identity)) ? last.identity : ++identities;
    const { offset, length } = after ? snapshot.entry(keyOf(after))! : { offset: 0, length: 0 };
    if (after) history.snapshots.keepResource(state, after, length);
    const paths = isMaterial(change) ? changedPaths(owner, change) : null;
    const slot = slotOf(db, stream, (after ?? before)!);
    insertRevision(db).run({ stream, position: state.position, identity, slot, action, offset, length, paths });
    yield;
  }
}

function changedPaths(stream: Stream, { before, after }: Change<RawResource>): string {
  if (!before || !after) return "";
  const differences = diffValues(before.attributes, after.attributes);
  return differences.map(({ path }) => formatPath(storedPath(stream, path))).join("\n");
}

/** The last revision of what changes, or of what last was where it is created, unless that moved away. */
function lastOf(known: Revisions, position: number, { before, after }: Change<RawResource>): RevisionRow | undefined {
  const { address, deposed } = (before ?? after)!;
  const last = known.lastAt(address, position - 1, deposed);
  return last && (before || known.before(last.identity, position, 1)[0]!.slot === last.slot) ? last : undefined;
}

function slotOf(db: Database, stream: number, { address, deposed, type, mode, provider }: ResourceName): number {
  const found = slotsAt(db)
    .all({ stream, address })
    .find((slot) => slot.deposed === (deposed ?? null) && slot.provider === provider && slot.mode === mode);
  if (found) return found.id;
  const id = (lastSlot(db).get({ stream })?.id ?? 0) + 1;
  insertSlot(db).run({ stream, id, address, deposed: deposed ?? null, type, mode, provider });
  return id;
}
