// Finds the stacks that an S3 location holds, and the versions of each.
import { groupBy } from "../../../model/groups.ts";
import { Problem } from "../../../model/problem.ts";
import { decompressFile } from "../import/decompress.ts";
import type { ImportedRun } from "../import/run.ts";
import { pulumiHistories, pulumiRun } from "../pulumi/bucket.ts";
import type { Bucket, ObjectVersion } from "./bucket.ts";
import { stackFor } from "./stack-names.ts";

const PULUMI_FOLDER = /^(?:.*\/)?\.pulumi\//;
const NEVER_A_STATE =
  /(?:\/|-md5|\.(?:tflock|lock\.info|backup|bak|log|txt|md|html?|csv|ya?ml|tfvars|tfplan|zip|gz|png|jpe?g|pdf))$/i;
const MAX_UNCLEAR_KEYS = 5000;

/** The history of one stack. */
export interface Source {
  stack: string;
  /** Its place, for people. */
  location: string;
  /** Oldest first: the objects that make up each deployment. */
  runs: ObjectVersion[][];
  toRun(downloads: [ObjectVersion, Buffer][], maxBytes: number): ImportedRun;
  /** Its newest version is a delete marker. */
  deleted: boolean;
}

export interface Found {
  sources: Source[];
  /** Keys that hold no state. */
  ignored: string[];
  /** Why a part could not be looked at. */
  problems: string[];
}

export interface Wanted {
  pattern: string;
  key: string;
  /** The backend's `workspace_key_prefix`. */
  workspacePrefix: string;
}

export async function findSources(bucket: Bucket, wanted: Wanted): Promise<Found> {
  const { pattern, key } = wanted;
  const isPrefix = key === "" || key.endsWith("/");
  const versions = isPrefix ? [] : await bucket.versionsOf(key);
  if (versions.length === 0) return new Search(bucket, { ...wanted, key: isPrefix ? key : `${key}/` }).run();
  const stack = pattern.includes("*") ? stackFor(pattern, key.slice(key.lastIndexOf("/") + 1)) : pattern;
  return { sources: [stateSource(bucket, stack, versions)], ignored: [], problems: [] };
}

/** Looks through a prefix, and through the same prefix in each workspace. */
class Search {
  readonly #found: Found = { sources: [], ignored: [], problems: [] };

  constructor(
    private readonly bucket: Bucket,
    private readonly wanted: Wanted,
  ) {}

  async run(): Promise<Found> {
    const listing = (await this.bucket.list(this.wanted.key)).concat(await this.#listWorkspaces());
    const backends = groupBy(listing, ({ key }) => PULUMI_FOLDER.exec(key)?.[0] ?? "");
    for (const [folder, versions] of backends) {
      if (folder) this.#addPulumi(folder, versions);
      else await this.#addStates(groupBy(versions, ({ key }) => key));
    }
    return this.#found;
  }

  async #listWorkspaces(): Promise<ObjectVersion[]> {
    const { key, workspacePrefix } = this.wanted;
    if (key === "" || `${workspacePrefix}/`.startsWith(key) || key.startsWith(`${workspacePrefix}/`)) return [];
    const folders = await this.bucket.folders(`${workspacePrefix}/`).catch((error) => {
      // Access is often given to one prefix alone, and then there are no workspaces that this team could use.
      if (error instanceof Problem && error.kind === "forbidden") return [];
      throw error;
    });
    return (await Promise.all(folders.map((folder) => this.bucket.list(folder + key)))).flat();
  }

  #addPulumi(folder: string, versions: ObjectVersion[]): void {
    const { pattern, key } = this.wanted;
    const path = folder.slice(0, -".pulumi/".length).slice(key.length);
    const namesOneStack = /\.pulumi\/history\/[^/]+\/[^/]+\/$/.test(key) && !pattern.includes("*");
    for (const { name, runs } of pulumiHistories(versions)) {
      const stack = namesOneStack ? pattern : stackFor(pattern, path + name);
      const location = `${this.bucket.url(folder)} (${name})`;
      this.#found.sources.push({ stack, location, runs, toRun: pulumiRun, deleted: false });
    }
  }

  async #addStates(byKey: Map<string, ObjectVersion[]>): Promise<void> {
    const states = await this.#stateKeys(byKey);
    for (const [key, versions] of byKey) {
      if (states.has(key)) this.#found.sources.push(stateSource(this.bucket, this.#stackOf(key), versions));
      else if (!key.endsWith(".tflock") && !key.endsWith("/")) this.#found.ignored.push(key);
    }
  }

  /** A backend's key can be anything, so one with another name is judged by how its newest version starts. */
  async #stateKeys(byKey: Map<string, ObjectVersion[]>): Promise<Set<string>> {
    const newest = [...byKey.values()].flatMap((versions) => versions.find(({ size }) => size > 0) ?? []);
    const states = new Set(newest.map(({ key }) => key).filter((key) => key.endsWith(".tfstate")));
    const unclear = newest.filter(({ key }) => !states.has(key) && !NEVER_A_STATE.test(key));
    if (unclear.length > MAX_UNCLEAR_KEYS)
      throw new Problem(
        "too-large",
        `more than ${MAX_UNCLEAR_KEYS} keys there are not named *.tfstate; give a narrower prefix`,
      );
    for await (const [{ key }, start] of this.bucket.fetch(unclear, 1024)) {
      if (start instanceof Problem) this.#found.problems.push(start.message);
      else if (/^\s*\{.*"(?:lineage|serial)"\s*:/s.test(start.toString()) && !start.includes('"backend"'))
        states.add(key);
    }
    return states;
  }

  #stackOf(key: string): string {
    const { pattern, key: prefix, workspacePrefix } = this.wanted;
    const folder = `${workspacePrefix}/`;
    if (!key.startsWith(folder) || (prefix.length > folder.length && prefix.startsWith(folder)))
      return stackFor(pattern, key.slice(prefix.length));
    const [workspace, ...rest] = key.slice(folder.length).split("/");
    return stackFor(pattern, rest.join("/").slice(folder.startsWith(prefix) ? 0 : prefix.length), workspace);
  }
}

/** A delete marker is no state: the infrastructure outlives the file, so the stack keeps the last one that it had. */
function stateSource(bucket: Bucket, stack: string, newestFirst: ObjectVersion[]): Source {
  const location = bucket.url(newestFirst[0]!.key);
  const versions = withOrderedTimes(newestFirst.filter(({ isDeleteMarker }) => !isDeleteMarker).reverse());
  return {
    stack,
    location,
    runs: versions.map((version) => [version]),
    deleted: newestFirst.some(({ isLatest, isDeleteMarker }) => isLatest && isDeleteMarker),
    toRun(downloads, maxBytes) {
      const [{ id, time }, stored] = downloads[0]!;
      const files = [{ name: `version ${id}`, kind: "state" as const, bytes: decompressFile(stored, maxBytes) }];
      return {
        files,
        started: time,
        finished: time,
        approximate: false,
        claims: { object: location, objectVersion: id },
      };
    },
  };
}

/**
 * S3's times are whole seconds, and its order is the truth. The same bytes at the same time would pass for a version
 * that is already imported, so a rollback within one second is put a millisecond later.
 */
function withOrderedTimes(versions: ObjectVersion[]): ObjectVersion[] {
  const lastSeen = new Map<string, number>();
  let time = 0;
  return versions.map((version) => {
    time = Math.max(time, version.time, (lastSeen.get(version.etag) ?? 0) + 1);
    lastSeen.set(version.etag, time);
    return { ...version, time };
  });
}
