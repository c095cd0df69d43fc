// The SDK's middleware costs more than recording a state does. This uses only its signer and its connections.
import type { Readable } from "node:stream";
import type { S3Client } from "@aws-sdk/client-s3";
import type { ObjectVersion } from "./bucket.ts";

/** Where the SDK sent a bucket's listing. */
export interface Origin {
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  headers: Record<string, string>;
}

/** A version's bytes. For anything but a whole answer it gives undefined: retries and errors are the SDK's work. */
export async function plainGet(
  { config }: S3Client,
  { protocol, hostname, port, path, headers }: Origin,
  { key, id, size }: ObjectVersion,
): Promise<Buffer | undefined> {
  const escaped = encodeURIComponent(key).replace(
    /[!'()*]/g,
    (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  const unsigned = {
    method: "GET",
    protocol,
    hostname,
    port,
    path: `${path.replace(/\/$/, "")}/${escaped.replaceAll("%2F", "/")}`,
    query: { versionId: id },
    headers: { host: headers.host! },
  };
  const request = await (await config.signer()).sign(unsigned, { signingRegion: await config.region() });
  try {
    const { response } = await config.requestHandler.handle(request as never);
    const bytes = Buffer.concat(await (response.body as Readable).toArray());
    return response.statusCode === 200 && bytes.length === size ? bytes : undefined;
  } catch {
    return undefined;
  }
}
