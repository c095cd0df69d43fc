import { hash } from "node:crypto";
import type { Readable } from "node:stream";
import {
  GetObjectCommand,
  ListObjectVersionsCommand,
  type ListObjectVersionsOutput,
  S3Client,
  type S3ServiceException,
} from "@aws-sdk/client-s3";
import { Problem } from "../../../model/problem.ts";
import { tooLarge } from "../import/sizes.ts";
import { type Origin, plainGet } from "./plain-get.ts";

/** Enough to keep the bucket busy while a batch is being recorded, and within the SDK's 50 sockets. */
const CONCURRENCY = 48;
const AHEAD_COUNT = 400;
const AHEAD_BYTES = 32 * 1024 * 1024;
const TIMEOUT_MS = 30_000;

/** What is left out comes from the AWS SDK's usual variables and files. */
export interface BucketOptions {
  endpoint?: string | undefined;
  region?: string | undefined;
  profile?: string | undefined;
  /** A larger version is not downloaded. */
  maxBytes: number;
  signal?: AbortSignal | undefined;
}

export interface ObjectVersion {
  key: string;
  /** `null`, as text, in a bucket without versioning. */
  id: string;
  time: number;
  size: number;
  etag: string;
  /** Names it, whichever way it is reached. Without versioning, it changes when the object does. */
  receipt: string;
  isLatest: boolean;
  isDeleteMarker: boolean;
}

export function parseLocation(url: string): { bucket: string; key: string } {
  const [, bucket, key = ""] = /^s3:\/\/([^/]+)(?:\/(.*))?$/s.exec(url) ?? [];
  if (!bucket) throw new Problem("invalid", `${url} is not of the form s3://BUCKET/KEY`);
  return { bucket, key };
}

/** Read-only access to one S3 bucket. */
export class Bucket {
  readonly #client: S3Client;
  readonly #closing = new AbortController();
  readonly #signal: AbortSignal;
  #region: string;
  #origin: Origin | undefined;

  constructor(
    readonly name: string,
    private readonly options: BucketOptions,
  ) {
    const { env } = process;
    const { endpoint, region, profile, signal } = options;
    this.#signal = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])]);
    env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
    // The first listing is told the bucket's region, so any will do to begin with.
    this.#region = region ?? (env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1");
    this.#client = new S3Client({
      endpoint,
      profile,
      region: async () => this.#region,
      forcePathStyle: Boolean(endpoint ?? env.AWS_ENDPOINT_URL_S3 ?? env.AWS_ENDPOINT_URL),
      maxAttempts: 5,
      cacheMiddleware: true,
      // The SDK computes these in JavaScript, and every state is parsed whole in any case.
      responseChecksumValidation: "WHEN_REQUIRED",
      requestHandler: {
        connectionTimeout: TIMEOUT_MS,
        socketTimeout: TIMEOUT_MS,
      },
    });
    // Giving each download the signal would make the SDK build its middleware anew for each.
    this.#signal.addEventListener("abort", () => this.#client.destroy());
    this.#client.middlewareStack.add(
      (next, { commandName }) =>
        (args) => {
          this.#signal.throwIfAborted();
          if (commandName === "ListObjectVersionsCommand") this.#origin = args.request as Origin;
          return next(args);
        },
      { step: "deserialize" },
    );
  }

  url(key: string): string {
    return `s3://${this.name}/${key}`;
  }

  /** Every version and delete marker under a prefix. Each key's versions are newest first. */
  async list(prefix: string): Promise<ObjectVersion[]> {
    const found: ObjectVersion[] = [];
    for await (const page of this.#pages(prefix)) found.push(...this.#versionsIn(page));
    return found;
  }

  async versionsOf(key: string): Promise<ObjectVersion[]> {
    const found: ObjectVersion[] = [];
    for await (const page of this.#pages(key)) {
      found.push(...this.#versionsIn(page).filter((version) => version.key === key));
      // What follows only starts with the key: its lock file, say, which has more versions than it has.
      if (page.NextKeyMarker !== key) break;
    }
    return found;
  }

  /** The prefixes one level below a prefix. */
  async folders(prefix: string): Promise<string[]> {
    const found = new Set<string>();
    for await (const page of this.#pages(prefix, "/"))
      for (const { Prefix } of page.CommonPrefixes ?? []) found.add(Prefix!);
    return [...found];
  }

  /**
   * Downloads versions (or the first `length` bytes of each) several at a time, within a bound on memory, and gives
   * them in their order. One that is refused, archived or expired gives its `Problem`; any other failure is thrown.
   */
  async *fetch(
    versions: ObjectVersion[],
    length?: number,
  ): AsyncGenerator<[ObjectVersion, Buffer | Problem], undefined> {
    const ahead: Promise<Buffer | Problem>[] = [];
    let [next, bytes] = [0, 0];
    for (const version of versions) {
      while (next < versions.length && ahead.length < AHEAD_COUNT && bytes < AHEAD_BYTES) {
        const wanted = versions[next++]!;
        const download = Promise.resolve(ahead.at(-CONCURRENCY)).then(() => this.#read(wanted, length));
        // It is awaited in its turn, and may fail before then.
        download.catch(() => {});
        ahead.push(download);
        bytes += length ?? wanted.size;
      }
      yield [version, await ahead.shift()!];
      bytes -= length ?? version.size;
    }
  }

  close(): void {
    this.#closing.abort();
  }

  async *#pages(Prefix: string, Delimiter?: string): AsyncGenerator<ListObjectVersionsOutput> {
    let page: ListObjectVersionsOutput | undefined;
    do {
      const from = { KeyMarker: page?.NextKeyMarker, VersionIdMarker: page?.NextVersionIdMarker };
      const command = new ListObjectVersionsCommand({ Bucket: this.name, Prefix, Delimiter, ...from });
      page = await this.#listPage(command).catch((error) => {
        throw problemOf(`cannot list ${this.url(Prefix)}`, error);
      });
      yield page;
    } while (page.IsTruncated);
  }

  /** The SDK can follow a redirect to another region, but does not remember it: every download would be sent twice. */
  async #listPage(command: ListObjectVersionsCommand): Promise<ListObjectVersionsOutput> {
    const asked = this.#region;
    try {
      return await this.#client.send(command);
    } catch (error) {
      this.#region = (error as S3ServiceException).$response?.headers["x-amz-bucket-region"] ?? this.#region;
      if (this.#region === asked) throw error;
      return this.#client.send(command);
    }
  }

  #versionsIn({ Versions = [], DeleteMarkers = [] }: ListObjectVersionsOutput): ObjectVersion[] {
    return [...Versions, ...DeleteMarkers].map(({ Key, VersionId = "null", LastModified, IsLatest }, index) => {
      const [time, etag] = [LastModified!.getTime(), Versions[index]?.ETag ?? ""];
      return {
        key: Key!,
        id: VersionId,
        time,
        size: Versions[index]?.Size ?? 0,
        etag,
        receipt: hash("sha256", JSON.stringify([this.name, Key, VersionId, time, etag]), "base64url").slice(0, 16),
        isLatest: IsLatest === true,
        isDeleteMarker: index >= Versions.length,
      };
    });
  }

  async #read(version: ObjectVersion, length?: number): Promise<Buffer | Problem> {
    const { key, id, size, etag } = version;
    const what = `cannot read version ${id} of ${this.url(key)}`;
    if ((length ?? size) > this.options.maxBytes) return tooLarge(this.options.maxBytes, `${what}: it is`);
    const isPlain = length === undefined && id !== "null" && !this.#signal.aborted;
    const bytes = isPlain && this.#origin && (await plainGet(this.#client, this.#origin, version));
    if (bytes) return bytes;
    const command = new GetObjectCommand({
      Bucket: this.name,
      Key: key,
      VersionId: id,
      // Without versioning, an object can be replaced after it was listed.
      IfMatch: id === "null" ? etag : undefined,
      Range: length === undefined ? undefined : `bytes=0-${length - 1}`,
    });
    try {
      const { Body } = await this.#client.send(command);
      return Buffer.concat(await (Body as Readable).toArray());
    } catch (error) {
      const problem = problemOf(what, error);
      if (problem.kind === "unavailable") throw problem;
      return problem;
    }
  }
}

function problemOf(what: string, error: unknown): Problem {
  const { name, message, code, $metadata } = error as Partial<S3ServiceException> & NodeJS.ErrnoException;
  const status = $metadata?.httpStatusCode ?? 0;
  const kind = status === 403 ? "forbidden" : status === 404 || status === 412 ? "not-found" : "unavailable";
  return new Problem(kind, `${what}: ${message || code}${name === "Error" ? "" : ` (${name})`}`);
}
