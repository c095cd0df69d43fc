import { groupBy } from "../../../model/groups.ts";
import { about, Problem } from "../../../model/problem.ts";
import { checkStackName } from "../../access/stack-name.ts";
import type { Client, Reply } from "../../api/client.ts";
import type { ImportedRun } from "../import/run.ts";
import { sendRuns } from "../import/send.ts";
import { Bucket, type BucketOptions, type ObjectVersion, parseLocation } from "./bucket.ts";
import { findSources, type Source } from "./sources.ts";
import { checkPattern } from "./stack-names.ts";

/** What is sent and receipted together, and so the most that an interruption makes it download again. */
const BATCH_RUNS = 100;
const BATCH_BYTES = 12 * 1024 * 1024;

export interface BucketImport extends Omit<BucketOptions, "maxBytes"> {
  /** A stack's name, or for a prefix the pattern of many. */
  stack: string;
  source: string;
  workspacePrefix?: string | undefined;
  /** Finds the stacks and what each lacks, and downloads no state. */
  dryRun?: boolean | undefined;
  onProgress?(done: number, total: number): void;
}

export interface ImportedStack {
  stack: string;
  source: string;
  /** How many versions the bucket has, and how many of them the stack had not been given before. */
  versions: number;
  fresh: number;
  /** The fresh ones that are left for the next import, because a run is being recorded. */
  waiting: number;
  /** How many were added. */
  deployments: number;
  deleted: boolean;
  /** The versions that are not valid states, each with the cause. They are not tried again. */
  skipped: string[];
}

export interface ImportedBucket {
  deployments: number;
  stacks: ImportedStack[];
  ignored: string[];
  /** What could not be read or recorded. The next import tries it again. */
  problems: string[];
}

/** Imports every version that the stacks do not have yet. After an interruption, call it again. */
export async function importBucket(client: Client, options: BucketImport): Promise<ImportedBucket> {
  const { bucket: name, key } = parseLocation(options.source);
  const pattern = checkPattern(options.stack);
  const { maxFileBytes: maxBytes } = await client.call("GET /limits");
  const bucket = new Bucket(name, { ...options, maxBytes });
  try {
    const workspacePrefix = (options.workspacePrefix ?? "env:").replace(/\/$/, "");
    const { sources, ignored, problems } = await findSources(bucket, { pattern, key, workspacePrefix });
    if (sources.length === 0) throw new Problem("not-found", problems[0] ?? `there is no state at ${options.source}`);
    const imports: StackImport[] = [];
    for (const source of withUsableNames(sources, problems)) {
      const known = await client.call("GET /stacks/{stack}/receipts", { params: { stack: source.stack } });
      imports.push(new StackImport(client, source, known, maxBytes));
    }
    if (!options.dryRun) await transfer(bucket, imports, problems, options);
    const stacks = imports.map(({ result }) => result);
    return { deployments: stacks.reduce((sum, each) => sum + each.deployments, 0), stacks, ignored, problems };
  } finally {
    bucket.close();
  }
}

/** Two histories in one stack could never be parted again, so keys that give the same name are both left out. */
function withUsableNames(sources: Source[], problems: string[]): Source[] {
  return [...groupBy(sources, ({ stack }) => stack)].flatMap(([stack, same]) => {
    const places = same.map(({ location }) => location).join(" and ");
    try {
      if (same.length > 1) throw new Problem("conflict", `each would be the stack ${stack}; import them one by one`);
      checkStackName(stack);
      return same;
    } catch (error) {
      problems.push(`${places}: ${(error as Problem).message}`);
      return [];
    }
  });
}

/** One stream of downloads serves all the stacks, so it goes on while each batch is being recorded. */
async function transfer(
  bucket: Bucket,
  imports: StackImport[],
  problems: string[],
  options: BucketImport,
): Promise<void> {
  const total = imports.reduce((sum, each) => sum + each.wanted.length, 0);
  const downloads = bucket.fetch(imports.flatMap((each) => each.wanted.flat()));
  let done = 0;
  for (const each of imports) {
    for (const run of each.wanted) {
      const files: [ObjectVersion, Buffer][] = [];
      for (const _ of run) {
        const [version, bytes] = (await downloads.next()).value!;
        if (bytes instanceof Problem) problems.push(bytes.message);
        else files.push([version, bytes]);
      }
      options.signal?.throwIfAborted();
      const problem = files.length === run.length && (await each.add(files));
      if (problem) problems.push(problem.message);
      options.onProgress?.(++done, total);
    }
    await each.send();
  }
}

class StackImport {
  readonly wanted: ObjectVersion[][];
  readonly result: ImportedStack;
  #batch = { runs: [] as ImportedRun[], receipts: [] as string[], bytes: 0 };

  constructor(
    private readonly client: Client,
    private readonly source: Source,
    { receipts, recordingSince = Number.POSITIVE_INFINITY }: Reply<"GET /stacks/{stack}/receipts">,
    private readonly maxBytes: number,
  ) {
    const { stack, location, runs, deleted } = source;
    const fresh = lacking(runs, new Set(receipts));
    this.wanted = fresh.filter((run) => run[0]!.time < recordingSince);
    const counts = {
      versions: runs.length,
      fresh: fresh.length,
      waiting: fresh.length - this.wanted.length,
      deployments: 0,
    };
    this.result = { stack, source: location, ...counts, deleted, skipped: [] };
  }

  /** Returns the problem of a version that is left for an import with a higher limit. */
  async add(files: [ObjectVersion, Buffer][]): Promise<Problem | undefined> {
    const { id, receipt, size } = files[0]![0];
    if (this.#batch.runs.length === BATCH_RUNS || this.#batch.bytes + size > BATCH_BYTES) await this.send();
    try {
      const run = about(`version ${id}`, () => this.source.toRun(files, this.maxBytes));
      this.#batch.runs.push(run);
      this.#batch.bytes += run.files[0]!.bytes.length;
    } catch (error) {
      if (error instanceof Problem && error.kind === "too-large")
        return new Problem(error.kind, `${this.source.location}, ${error.message}`);
      this.#skip(error);
    }
    this.#batch.receipts.push(receipt);
    return undefined;
  }

  async send(): Promise<void> {
    const { runs, receipts } = this.#batch;
    if (receipts.length === 0) return;
    this.#batch = { runs: [], receipts: [], bytes: 0 };
    await this.#sendRuns(runs);
    const { stack, location } = this.source;
    await this.client.call("POST /stacks/{stack}/receipts", {
      params: { stack },
      body: { source: location, receipts },
    });
  }

  /** The server checks each state, and refuses a batch whole. Halving finds a bad one, and good ones are parsed once. */
  async #sendRuns(runs: ImportedRun[]): Promise<void> {
    const pending = runs.map((run) => ({
      ...run,
      files: run.files.map(({ bytes, ...file }) => ({ ...file, size: bytes.length, readInto: bytes.copy.bind(bytes) })),
    }));
    try {
      const { deployments } = await sendRuns(this.client, this.source.stack, pending);
      this.result.deployments += deployments;
    } catch (error) {
      if (runs.length === 1 || !isInvalid(error)) return this.#skip(error);
      await this.#sendRuns(runs.slice(0, runs.length >> 1));
      await this.#sendRuns(runs.slice(runs.length >> 1));
    }
  }

  /** One damaged version must not keep the years after it out. */
  #skip(error: unknown): void {
    if (!isInvalid(error)) throw error;
    this.result.skipped.push(error.message);
  }
}

/** One that could not be read at first must still go before a later one of the same second, which is there by now. */
function lacking(runs: ObjectVersion[][], known: Set<string>): ObjectVersion[][] {
  const wanted: ObjectVersion[][] = [];
  let before = Number.POSITIVE_INFINITY;
  for (const run of runs.toReversed()) {
    if (known.has(run[0]!.receipt)) before = run[0]!.time;
    else wanted.push(run.map((version) => ({ ...version, time: Math.min(version.time, before - 1) })));
  }
  return wanted.reverse();
}

function isInvalid(error: unknown): error is Problem {
  return error instanceof Problem && error.kind === "invalid";
}
