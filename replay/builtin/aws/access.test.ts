import { cases } from "../../../test/built-in.ts";
import { unknown } from "../../testing.ts";

const document = (statement) => JSON.stringify({ Statement: [{ Effect: "Allow", ...statement }] });
const iam = (statement) => ({ "aws_iam_policy.p": { policy: document(statement) } });
const ADMIN = document({ Action: "*", Resource: "*" });
const ROLE = { "aws_iam_role.r": { name: "r", inline_policy: [{ name: "all", policy: ADMIN }] } };

cases("aws/no-wildcard-iam", [
  ["everything", iam({ Action: "*", Resource: "*" }), "fail"],
  ["a whole service", iam({ Action: ["s3:GetObject", "iam:*"], Resource: ["*"] }), "fail"],
  ["all but one action", iam({ NotAction: "iam:*", Resource: "*" }), "fail"],
  [
    "a statement that is not in a list",
    { "aws_iam_user_policy.p": { policy: '{"Statement":{"Effect":"Allow","Action":"*","Resource":"*"}}' } },
    "fail",
  ],
  ["one bucket", iam({ Action: "s3:*", Resource: "arn:aws:s3:::a/*" }), "pass"],
  ["describing", iam({ Action: "ec2:Describe*", Resource: "*" }), "pass"],
  ["a denial", iam({ Effect: "Deny", Action: "*", Resource: "*" }), "pass"],
  ["a role's inline policy", ROLE, "fail"],
  [
    "a standalone policy that its role lists",
    { ...ROLE, "aws_iam_role_policy.p": { role: "r", name: "all", policy: ADMIN } },
    { "aws_iam_role_policy.p": "fail" },
  ],
  ["an unknown document", { "aws_iam_policy.p": { policy: unknown } }, "unknown"],
]);

const trusting = (statement) => ({ "aws_iam_role.r": { assume_role_policy: document(statement) } });
cases("aws/no-public-role", [
  ["any account", trusting({ Principal: { AWS: "*" } }), "fail"],
  ["a service", trusting({ Principal: { Service: "ec2.amazonaws.com" } }), "pass"],
  [
    "one organization",
    trusting({ Principal: "*", Condition: { StringEquals: { "aws:PrincipalOrgID": "o-1" } } }),
    "pass",
  ],
  [
    "all but one organization",
    trusting({ Principal: "*", Condition: { StringNotEquals: { "aws:PrincipalOrgID": "o-1" } } }),
    "fail",
  ],
]);

const PUBLIC = document({ Principal: "*", Action: "s3:GetObject" });
const bucket = (more) => ({ "aws_s3_bucket.b": { id: "b", bucket: "b", policy: "", grant: [], ...more } });
const bucketPolicy = (policy) => ({ "aws_s3_bucket_policy.p": { bucket: "b", policy } });
const blocking = (setting) => ({ "aws_s3_bucket_public_access_block.b": { bucket: "b", [setting]: true } });
cases("aws/no-public-bucket", [
  ["a private bucket", bucket(), "pass"],
  ["a standalone policy", { ...bucket(), ...bucketPolicy(PUBLIC) }, { "aws_s3_bucket.b": "fail" }],
  ["a policy on another stack's bucket", bucketPolicy(PUBLIC), "fail"],
  ["an ACL on another stack's bucket", { "aws_s3_bucket_acl.a": { bucket: "b", acl: "public-read" } }, "fail"],
  ["a private ACL on another stack's bucket", { "aws_s3_bucket_acl.a": { bucket: "b", acl: "private" } }, "pass"],
  ...["ForAllValues:StringEquals", "Null"].map((operator) => [
    `${operator}, which a stranger can meet`,
    bucket({ policy: document({ Principal: "*", Condition: { [operator]: { "aws:PrincipalOrgID": "true" } } }) }),
    "fail",
  ]),
  [
    "a condition that anyone meets",
    bucket({ policy: document({ Principal: "*", Condition: { Bool: { "aws:SecureTransport": "true" } } }) }),
    "fail",
  ],
  [
    "a deleted policy that the bucket still shows",
    [{ ...bucket({ policy: PUBLIC }), ...bucketPolicy(PUBLIC) }, bucket({ policy: PUBLIC })],
    "pass",
  ],
  ["a restricted bucket", { ...bucket({ policy: PUBLIC }), ...blocking("restrict_public_buckets") }, "pass"],
  ["a block on new policies only", { ...bucket({ policy: PUBLIC }), ...blocking("block_public_policy") }, "fail"],
  ["a canned ACL", { ...bucket(), "aws_s3_bucket_acl.a": { bucket: "b", acl: "public-read" } }, "fail"],
  ["a grant", bucket({ grant: [{ uri: "http://acs.amazonaws.com/groups/global/AllUsers" }] }), "fail"],
  [
    "an ACL that the account ignores",
    { ...bucket({ acl: "public-read" }), "aws_s3_account_public_access_block.a": { ignore_public_acls: true } },
    "pass",
  ],
]);

cases("aws/no-public-database", [
  ["public", { "aws_db_instance.d": { publicly_accessible: true } }, "fail"],
  ["private", { "aws_db_instance.d": { publicly_accessible: false } }, "pass"],
]);

cases("aws/encrypted-storage", [
  ["a plain database", { "aws_rds_cluster.d": { storage_encrypted: false } }, "fail"],
  [
    "a flag written as text",
    { "aws_redshift_cluster.a": { encrypted: "false" }, "aws_redshift_cluster.b": { encrypted: "true" } },
    { "aws_redshift_cluster.a": "fail" },
  ],
  ["a flag left to the account", { "aws_ebs_volume.v": { encrypted: unknown } }, "unknown"],
  [
    "one plain disk",
    { "aws_instance.i": { root_block_device: unknown, ebs_block_device: [{ encrypted: true }, { encrypted: false }] } },
    "fail",
  ],
  ["encrypted disks", { "aws_instance.i": { root_block_device: [{ encrypted: true }], ebs_block_device: [] } }, "pass"],
]);

const metadata = (http_tokens, http_endpoint) => ({
  "aws_instance.i": { metadata_options: [{ http_tokens, http_endpoint }] },
});
cases("aws/require-imdsv2", [
  ["optional", metadata("optional", "enabled"), "fail"],
  ["required", metadata("required", "enabled"), "pass"],
  ["off", metadata("optional", "disabled"), "pass"],
]);

const listener = (internal, action) => ({
  "aws_lb.l": { arn: "arn:lb", internal },
  "aws_lb_listener.l": { load_balancer_arn: "arn:lb", protocol: "HTTP", default_action: [action] },
});
cases("aws/no-public-http", [
  ["forwarding", listener(false, { type: "forward" }), "fail"],
  ["an internal balancer", listener(true, { type: "forward" }), "pass"],
  ["a redirect to HTTPS", listener(false, { type: "redirect", redirect: [{ protocol: "HTTPS" }] }), "pass"],
  ["a redirect to HTTP", listener(false, { type: "redirect", redirect: [{ protocol: "#{protocol}" }] }), "fail"],
  [
    "a balancer of another stack",
    { ...listener(false, { type: "forward" }), "aws_lb.l": { arn: "arn:other" } },
    "unknown",
  ],
]);
