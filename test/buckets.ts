import {
  CreateBucketCommand,
  DeleteObjectCommand,
  PutBucketVersioningCommand,
  PutObjectCommand,
  S3Client,
} from "@aws-sdk/client-s3";

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

export function s3Client({ url }: { url: string }) {
  const credentials = { accessKeyId: "test", secretAccessKey: "test" };
  return new S3Client({ endpoint: url, region: "us-east-1", credentials, forcePathStyle: true });
}

/** A new bucket in the emulator. `put` returns the id of the version. */
export async function versionedBucket(moto: { url: string }, Bucket: string, { versioned = true } = {}) {
  const client = s3Client(moto);
  await client.send(new CreateBucketCommand({ Bucket }));
  if (versioned)
    await client.send(new PutBucketVersioningCommand({ Bucket, VersioningConfiguration: { Status: "Enabled" } }));
  return {
    put: async (Key: string, Body: string | Buffer, more = {}) =>
      (await client.send(new PutObjectCommand({ Bucket, Key, Body, ...more }))).VersionId,
    remove: (Key: string) => client.send(new DeleteObjectCommand({ Bucket, Key })),
  };
}
