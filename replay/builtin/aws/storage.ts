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

const isPublicAcl = (acl: string): boolean => PUBLIC_ACLS.includes(acl);
const isPublicGrant = (grant: Attributes): boolean => PUBLIC_GROUP.test(grant.uri ?? grant.grantee?.[0]?.uri ?? "");
const isPublicPolicy = (document: string): boolean => allowances(document).some(admitsAnyone);

const ACL = { block: "ignore_public_acls", message: "its ACL gives anyone access" };
const POLICY = { block: "restrict_public_buckets", message: "its policy gives anyone access" };

function checkBucket(context: Context<unknown>): void {
  const { resource, graph, fail, maybe } = context;
  const ways = [
    ["acl", isPublicAcl, ACL],
    ["grant", isPublicGrant, ACL],
    ["policy", isPublicPolicy, POLICY],
  ] as const;
  for (const [attribute, isPublic, { block, message }] of ways) {
    maybe(() => {
      if (isBlocked(context, block)) return;
      const open = graph.children(resource, attribute).find(({ value }) => isPublic(value as never));
      if (open) fail(message, [open.resource]);
    });
  }
}

/** An ACL or a policy answers for itself only when its bucket is not in the stack. */
function checkStraySetting(context: Context<unknown>): void {
  const { resource, graph, fail } = context;
  const { type, attributes } = resource;
  if (graph.where("aws_s3_bucket", "bucket", attributes.bucket).length > 0) return;
  const isPolicy = type === "aws_s3_bucket_policy";
  const { block, message } = isPolicy ? POLICY : ACL;
  const isPublic = isPolicy
    ? isPublicPolicy(attributes.policy)
    : isPublicAcl(attributes.acl) ||
      listOf<Attributes>(attributes.access_control_policy?.[0]?.grant).some(isPublicGrant);
  if (isPublic && !isBlocked(context, block)) fail(message);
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
    types: ["aws_s3_bucket", "aws_s3_bucket_policy", "aws_s3_bucket_acl"],
    check: (context) => (context.resource.type === "aws_s3_bucket" ? checkBucket(context) : checkStraySetting(context)),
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
