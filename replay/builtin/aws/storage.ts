import { type Attributes, type Context, policy } from "../../policy.ts";
import { listOf } from "../exposure.ts";
import { admitsAnyone, allowances } from "./iam-document.ts";

const PUBLIC_ACLS = ["public-read", "public-read-write", "authenticated-read"];
const PUBLIC_GROUP = /\/global\/(?:AllUsers|AuthenticatedUsers)$/;

/** Only `ignore_public_acls` and `restrict_public_buckets` undo access that has already been given. */
function isBlocked({ resource, graph }: Context<unknown>, setting: string): boolean {
  return [
    ...graph.all("aws_s3_account_public_access_block").filter(({ provider }) => provider === resource.provider),
    ...graph.where("aws_s3_bucket_public_access_block", "bucket", resource.attributes.bucket),
  ].some(({ attributes }) => attributes[setting]);
}

function checkBucket(context: Context<unknown>): void {
  const { resource, graph, fail, maybe } = context;
  const isPublic: Record<string, (value: never) => boolean> = {
    acl: (acl: string) => PUBLIC_ACLS.includes(acl),
    grant: (grant: Attributes) => PUBLIC_GROUP.test(grant.uri ?? grant.grantee?.[0]?.uri ?? ""),
    policy: (document: string) => allowances(document).some(admitsAnyone),
  };
  for (const [attribute, test] of Object.entries(isPublic)) {
    maybe(() => {
      if (isBlocked(context, attribute === "policy" ? "restrict_public_buckets" : "ignore_public_acls")) return;
      const open = graph.children(resource, attribute).find(({ value }) => test(value as never));
      if (open) fail(`its ${attribute === "policy" ? "policy" : "ACL"} gives anyone access`, [open.resource]);
    });
  }
}

const ENCRYPTION_FLAGS: Record<string, string> = {
  aws_ebs_volume: "encrypted",
  aws_efs_file_system: "encrypted",
  aws_redshift_cluster: "encrypted",
  aws_db_instance: "storage_encrypted",
  aws_rds_cluster: "storage_encrypted",
  aws_docdb_cluster: "storage_encrypted",
  aws_neptune_cluster: "storage_encrypted",
};

/** Some of these flags are text in newer providers. */
const isOn = (flag: unknown): boolean => flag === true || flag === "true";

export default [
  policy({
    name: "aws/no-public-bucket",
    description: "No bucket's ACL or policy gives anyone access, unless a public access block cancels it",
    severity: "critical",
    types: ["aws_s3_bucket"],
    check: checkBucket,
  }),
  policy({
    name: "aws/no-public-database",
    description: "No database or broker has a public address",
    severity: "high",
    types: [
      "aws_db_instance",
      "aws_rds_cluster_instance",
      "aws_redshift_cluster",
      "aws_dms_replication_instance",
      "aws_mq_broker",
    ],
    check({ resource, fail }) {
      if (resource.attributes.publicly_accessible) fail("it is publicly accessible");
    },
  }),
  policy({
    name: "aws/encrypted-storage",
    description: "Volumes, file systems and databases are encrypted at rest",
    severity: "high",
    types: [...Object.keys(ENCRYPTION_FLAGS), "aws_instance"],
    check({ resource: { type, attributes }, fail, maybe }) {
      if (type !== "aws_instance") {
        if (!isOn(attributes[ENCRYPTION_FLAGS[type]!])) fail("it is not encrypted at rest");
        return;
      }
      for (const list of ["root_block_device", "ebs_block_device"]) {
        const isPlain = (disk: Attributes): boolean | undefined => maybe(() => !disk.encrypted);
        if (maybe(() => listOf<Attributes>(attributes[list]).some(isPlain)))
          fail(`a volume in ${list} is not encrypted`);
      }
    },
  }),
];
