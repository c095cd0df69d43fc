import { count, eq, sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { type Recognised, typeScope } from "../../model/secrets/recognise.ts";
import { Redactor } from "../../model/secrets/redactor.ts";
import { type Database, placeholders, prepared } from "../log/database.ts";
import type { Draft } from "../log/draft.ts";
import type { Stream } from "../log/store.ts";
import { type Sliced, withoutPause } from "../pacer.ts";
import type { History } from "./history.ts";
import type { Projection } from "./projection.ts";
import { slotsAt } from "./revisions.ts";
import { reportedSecrets, stateSecrets } from "./tables.ts";

type Mark = [scope: string, pattern: string];
type Fact = string | Mark;

const p = sql.placeholder;
const PLACE = "secret";

type Where = Record<string, unknown>;

interface Statements {
  has: { get(where: Where): unknown };
  insert: { run(row: Where): unknown };
  all: { all(where: Where): { sealed: Buffer }[] };
  fingerprint: { get(where: Where): unknown };
}

function statementsFor(table: typeof stateSecrets): (db: Database) => Statements {
  const inStream = eq(table.stream, p("stream"));
  return prepared((db) => ({
    has: db
      .select({ digest: table.digest })
      .from(table)
      .where(sql`${inStream} and ${table.digest} = ${p("digest")}`)
      .prepare(),
    insert: db.insert(table).values(placeholders(table)).prepare(),
    all: db.select({ sealed: table.sealed }).from(table).where(inStream).prepare(),
    fingerprint: db
      .select({ count: count(), sum: sql<number>`sum(${table.digest} % 1000000007)` })
      .from(table)
      .where(inStream)
      .prepare(),
  }));
}

const fromStates = statementsFor(stateSecrets);
const fromEvents = statementsFor(reportedSecrets);

function digestOf(stream: Stream, fact: Fact): number {
  return Number.parseInt(stream.key.digest(`secret ${JSON.stringify(fact)}`).slice(0, 13), 16);
}

function* store(statements: Statements, stream: Stream, { values, marks }: Recognised): Sliced<void> {
  // Values go first: a fold that begins again takes a stored mark to mean that its values were found.
  for (const fact of [...values, ...marks]) {
    yield;
    const row = { stream: stream.id, digest: digestOf(stream, fact) };
    if (statements.has.get(row)) continue;
    statements.insert.run({ ...row, sealed: stream.key.sealRepeatably(PLACE, Buffer.from(JSON.stringify(fact))) });
  }
}

export function statesMark(db: Database, stream: Stream, mark: Mark): boolean {
  return fromStates(db).has.get({ stream: stream.id, digest: digestOf(stream, mark) }) !== undefined;
}

export function storeStateSecrets(db: Database, stream: Stream, recognised: Recognised): Sliced<void> {
  return store(fromStates(db), stream, recognised);
}

/** Logs the secrets that were found outside a state (in a plan, an observation, a schema), if any are new. */
export function reportSecrets(db: Database, draft: Draft, { values, marks }: Recognised): void {
  const { stream } = draft;
  const isNew = (fact: Fact): boolean => !fromEvents(db).has.get({ stream: stream.id, digest: digestOf(stream, fact) });
  const raw = { values: values.filter(isNew), marks: marks.filter(isNew) };
  const total = raw.values.length + raw.marks.length;
  if (total > 0) draft.add({ type: "secret.recognised", data: { count: total }, raw });
}

export const secretsProjection: Projection = {
  name: "secrets",
  version: 1,
  tables: [reportedSecrets],
  fold(history, stream, event) {
    if (event.type !== "secret.recognised") return;
    withoutPause(store(fromEvents(history.db), stream, event.raw));
    if (event.raw.marks.some((mark) => comesLate(history, stream, mark))) history.restartFollowers(stream, 1);
  },
};

/** Whether a mark can cover values that were folded without it. They have to be found, to be hidden everywhere. */
function comesLate({ db, following }: History, stream: Stream, mark: Mark): boolean {
  const [scope] = mark;
  if (scope.startsWith(typeScope(""))) return true;
  if (statesMark(db, stream, mark)) return false;
  return slotsAt(db).get({ stream: stream.id, address: scope }) !== undefined || following.isInsideState(stream);
}

export function redactorFor(stream: Stream, known: Recognised): Redactor {
  return new Redactor(known, (text) => stream.key.digest(`value ${text}`).slice(0, 16));
}

/** Builds each stack's redactor, and keeps it for as long as the stack learns nothing new. */
export class Redactors {
  readonly #cache = new LRUCache<string, { fingerprint: string; redactor: Redactor }>({ max: 512 });

  constructor(private readonly db: Database) {}

  /** Knows every secret, provided that the stack's states have been folded. */
  complete(stream: Stream): Redactor {
    return this.#load(stream, [fromStates(this.db), fromEvents(this.db)]);
  }

  /** Knows only what events have reported. */
  reported(stream: Stream): Redactor {
    return this.#load(stream, [fromEvents(this.db)]);
  }

  #load(stream: Stream, sources: Statements[]): Redactor {
    const where = { stream: stream.id };
    const id = `${stream.id} ${sources.length}`;
    const fingerprint = JSON.stringify(sources.map((source) => source.fingerprint.get(where)));
    const cached = this.#cache.get(id);
    if (cached?.fingerprint === fingerprint) return cached.redactor;

    const rows = sources.flatMap((source) => source.all.all(where));
    const facts = rows.map(({ sealed }): Fact => JSON.parse(stream.key.unseal(PLACE, sealed).toString()));
    const known = {
      values: facts.filter((fact) => typeof fact === "string"),
      marks: facts.filter((fact) => typeof fact !== "string"),
    };
    const redactor = redactorFor(stream, known);
    this.#cache.set(id, { fingerprint, redactor });
    return redactor;
  }
}
