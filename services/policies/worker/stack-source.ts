// A stack's revisions as the evaluator's steps. A resource's bytes are read only when a policy needs them.
import { and, eq, lte, max, sql } from "drizzle-orm";
import { terraformType } from "../../../model/bridge/bridge.ts";
import { linksOf } from "../../../model/ownership/table.ts";
import type { RawResource } from "../../../model/resource.ts";
import { versionOf } from "../../../replay/steps.ts";
import { affectedAttributes, type Moment, type Origin, type Step, Version } from "../../../replay/version.ts";
import type { Changes, World } from "../../../replay/world.ts";
import type { RevisionRow } from "../../history/revisions.ts";
import type { StackView } from "../../history/stack-view.ts";
import { attachments, revisions, slots } from "../../history/tables.ts";
import type { DeploymentRow } from "../../history/timeline.ts";
import { query } from "../../log/database.ts";
import { readPlan } from "../../record/files.ts";

const FIRST_STEPS = /(?<![^\n])[^.[\n]*/g;

const p = sql.placeholder;
const upToPosition = and(eq(revisions.stream, p("stream")), lte(revisions.position, p("position")));

const lastOfEach = query((db) => {
  const last = db
    .select({ of: revisions.identity, at: max(revisions.position).as("at") })
    .from(revisions)
    .where(upToPosition)
    .groupBy(revisions.identity)
    .as("last");
  const isLast = and(
    eq(revisions.stream, p("stream")),
    eq(revisions.position, last.at),
    eq(revisions.identity, last.of),
  );
  return db.select().from(last).crossJoin(revisions).where(isLast);
});
const inSlot = query((db) =>
  db
    .select()
    .from(revisions)
    .where(and(upToPosition, eq(revisions.slot, p("slot")))),
);
const allSlots = query((db) =>
  db
    .select()
    .from(slots)
    .where(eq(slots.stream, p("stream"))),
);
const plans = query((db) =>
  db
    .select()
    .from(attachments)
    .where(and(eq(attachments.stream, p("stream")), eq(attachments.kind, "plan")))
    .orderBy(attachments.version),
);

export class StackSource {
  readonly #plans: Map<string | null, typeof attachments.$inferSelect>;
  readonly #moments = new Map<number, Moment>();

  constructor(
    readonly view: StackView,
    readonly redactor: Origin["redactor"] = view.redactor,
  ) {
    const rows = plans(view.db).all({ stream: view.stream.id });
    this.#plans = new Map(rows.map((row) => [row.deployment, row]));
  }

  /** What a deployment changed, given the position that the one before it left. */
  changesOf({ id, number, time, position }: DeploymentRow, after: number): Changes {
    const moment = { deployment: number, time };
    const steps = this.view.revisions.between(after, position).map((row) => this.#step(row, moment));
    return { steps, deployment: number, refreshed: this.#refreshed(id, moment) };
  }

  /** Brings a new world to a position, from each resource's last revision and from those that can be tombstones. */
  seek(world: World, position: number): void {
    const { db, stream } = this.view;
    const where = { stream: stream.id, position };
    const rows = new Map<string, RevisionRow>();
    const add = (row: RevisionRow): unknown => rows.set(`${row.position} ${row.identity}`, row);
    for (const row of lastOfEach(db).all(where)) add(row.revisions);
    for (const { id: slot, type } of allSlots(db).all(where)) {
      if (linksOf(terraformType(type)).length > 0)
        inSlot(db)
          .all({ ...where, slot })
          .forEach(add);
    }
    for (const row of [...rows.values()].sort((a, b) => a.position - b.position)) {
      const moment = this.#momentOf(row);
      world.apply({ steps: [this.#step(row, moment)], deployment: moment.deployment });
    }
  }

  versionOf(row: RevisionRow, moment = this.#momentOf(row)): Version | undefined {
    if (row.length === 0) return undefined;
    return new Version(this.view.revisions.name(row), moment, changedBy(row), new Revision(this, row));
  }

  #step(row: RevisionRow, moment: Moment): Step {
    return { identity: row.identity, action: row.action, version: this.versionOf(row, moment) };
  }

  #momentOf({ position }: RevisionRow): Moment {
    let moment = this.#moments.get(position);
    if (!moment) {
      const { timeline } = this.view;
      const { number, time } = timeline.deployment(timeline.state(position)!.deployment)!;
      moment = { deployment: number, time };
      this.#moments.set(position, moment);
    }
    return moment;
  }

  #refreshed(deployment: string, moment: Moment): Changes["refreshed"] {
    const attachment = this.#plans.get(deployment);
    if (!attachment) return undefined;
    let found: Map<string, Version> | undefined;
    return (address) => {
      found ??= new Map(
        readPlan(this.view.history.documents.read(this.view.stream, attachment))
          .changes.filter(({ action, before, deposed }) => action === "update" && before && deposed === undefined)
          .map((change) => [change.address, versionOf(change.before!, { moment, redactor: this.redactor })]),
      );
      return found.get(address);
    };
  }
}

class Revision implements Origin {
  readonly redactor: Origin["redactor"];

  constructor(
    private readonly source: StackSource,
    private readonly row: RevisionRow,
  ) {
    this.redactor = source.redactor;
  }

  read(): RawResource {
    return this.source.view.revisions.resource(this.row)!;
  }

  earlier(): Version | undefined {
    const [row] = this.source.view.revisions.before(this.row.identity, this.row.position, 1);
    return row && this.source.versionOf(row);
  }
}

/** The first step of each changed path. Undefined where that does not name the attribute plainly. */
function changedBy({ action, paths }: RevisionRow): string[] | undefined {
  if (action === "create") return undefined;
  if (!paths) return [];
  const names = paths.match(FIRST_STEPS)!;
  return names.includes("") ? undefined : affectedAttributes(names);
}
