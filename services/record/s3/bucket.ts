import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { GetObjectCommand, ListObjectVersionsCommand, S3Client } from "@aws-sdk/client-s3";
import { Problem } from "../../../model/problem.ts";

const CONCURRENCY = 16;
const AHEAD_BYTES = 32 * 1024 * 1024;
const TIMEOUT_MS = 30_000;

/** What is left out comes from the AWS SDK's usual variables and files. */
export interface BucketOptions {
  endpoint?: string | undefined;
  region?: string | undefined;
  profile?: string | undefined;
  signal?: AbortSignal | undefined;
}

export interface ObjectVersion {
  key: string;
  /** `null`, as text, in a bucket without versioning. */
  id: string;
  time: number;
  size: number;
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

  constructor(
    readonly name: string,
    private readonly options: BucketOptions = {},
  ) {
    const { env } = process;
    const { endpoint, region, profile } = options;
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
    this.#client = new S3Client({
      endpoint,
      profile,
      // A request to the wrong region is redirected, so any will do to begin with.
      region: region ?? (env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1"),
      followRegionRedirects: true,
      forcePathStyle: Boolean(endpoint ?? env.AWS_ENDPOINT_URL_S3 ?? env.AWS_ENDPOINT_URL),
      maxAttempts: 5,
      requestHandler: {
        connectionTimeout: TIMEOUT_MS,
        socketTimeout: TIMEOUT_MS,
        httpAgent: new HttpAgent({ keepAlive: true }),
        httpsAgent: new HttpsAgent({ keepAlive: true }),
      },
    });
  }

  /** Every version and delete marker under a prefix, a page at a time: by key, and each key's newest first. */
  async *list(prefix: string): AsyncGenerator<ObjectVersion[]> {
    let from: { KeyMarker?: string; VersionIdMarker?: string } | undefined = {};
    while (from) {
      const command: ListObjectVersionsCommand = new ListObjectVersionsCommand({
        Bucket: this.name,
        Prefix: prefix,
        ...from,
      });
      const page = await this.#asking(prefix, this.#client.send(command, { abortSignal: this.options.signal }));
      const { Versions = [], DeleteMarkers = [] } = page;
      yield [...Versions, ...DeleteMarkers].map((item, index) => ({
        key: item.Key!,
        id: item.VersionId ?? "null",
        time: item.LastModified!.getTime(),
        size: Versions[index]?.Size ?? 0,
        isLatest: item.IsLatest === true,
        isDeleteMarker: index >= Versions.length,
      }));
      from = page.IsTruncated
        ? { KeyMarker: page.NextKeyMarker, VersionIdMarker: page.NextVersionIdMarker }
        : undefined;
    }
  }

  /** Downloads versions several at a time, within a bound on memory, and gives them in their order. */
  async *fetch<Version extends ObjectVersion>(versions: Version[]): AsyncGenerator<[Version, Buffer]> {
    const ahead: Promise<Buffer>[] = [];
    let [next, bytes] = [0, 0];
    for (const version of versions) {
      while (next < versions.length && ahead.length < CONCURRENCY && bytes < AHEAD_BYTES) {
        const download = this.read(versions[next]!);
        // It is awaited in its turn, and may fail before then.
        download.catch(() => {});
        ahead.push(download);
        bytes += versions[next++]!.size;
      }
      yield [version, await ahead.shift()!];
      bytes -= version.size;
    }
  }

  read({ key, id }: ObjectVersion): Promise<Buffer> {
    const command = new GetObjectCommand({ Bucket: this.name, Key: key, VersionId: id });
    const download = async (): Promise<Buffer> => {
      const { Body } = await this.#client.send(command, { abortSignal: this.options.signal });
      const bytes = await Body!.transformToByteArray();
      return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    };
    return this.#asking(key, download());
  }

  close(): void {
    this.#client.destroy();
  }

  async #asking<T>(key: string, request: Promise<T>): Promise<T> {
    try {
      return await request;
    } catch (error) {
      const { name, message, code } = error as NodeJS.ErrnoException;
      throw new Problem("unavailable", `cannot read s3://${this.name}/${key}: ${message || code} (${name})`);
    }
  }
}
