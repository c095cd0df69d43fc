import { valueAt } from "../path.ts";
import { isObject, member, type Value } from "../value.ts";
import {
  block,
  type Entries,
  each,
  entriesOfJson,
  field,
  fields,
  type Link,
  link,
  type Ownership,
  row,
  type SingleOwner,
  whole,
} from "./row.ts";
import { directedRule, protocolName, RULE_IDENTITY, singleRule, splitRule } from "./security-group-rules.ts";

const DIRECTIONS = ["ingress", "egress"];
const BY_NAME: Partial<Link> = { target: "name", scope: [["region", "region"]] };

const route = fields(
  "cidr_block=destination_cidr_block",
  "ipv6_cidr_block=destination_ipv6_cidr_block",
  "destination_prefix_list_id",
  "carrier_gateway_id",
  "core_network_arn",
  "egress_only_gateway_id",
  "gateway_id",
  "local_gateway_id",
  "nat_gateway_id",
  "network_interface_id",
  "transit_gateway_id",
  "vpc_endpoint_id",
  "vpc_peering_connection_id",
);

const aclRule = fields(
  "rule_no=rule_number",
  "action=rule_action",
  "protocol",
  "from_port",
  "to_port",
  "cidr_block",
  "ipv6_cidr_block",
  "icmp_type",
  "icmp_code",
);

const versioning: Entries = (child) => {
  const is = (name: string): Value => {
    const state = valueAt(child, ["versioning_configuration", 0, name]) ?? null;
    return state === null || typeof state === "string" ? state === "Enabled" : state;
  };
  return [{ enabled: is("status"), mfa_delete: is("mfa_delete") }];
};

/** A replica is named by the region in its own ARN. */
const replica: Entries = ({ arn = null }) => [
  { region_name: typeof arn === "string" ? (arn.split(":")[3] ?? null) : arn },
];

const trafficSource =
  (name: string): Entries =>
  (child) =>
    each(name)(child).map((identifier) => ({ identifier }));
const sourcesOfType =
  (type: string): Entries =>
  (child) =>
    each("traffic_source")(child).flatMap((source) =>
      member(source, "type") === type ? [member(source, "identifier") ?? null] : [],
    );

/** The bucket's own attribute is deprecated, and reports what the separate resource set. */
function bucketSetting(attribute: string, type: string, entries: Entries): Ownership {
  return row(
    "reflected",
    "aws_s3_bucket",
    attribute,
    [link(`aws_s3_bucket_${type}`, "bucket", entries, { target: "bucket" })],
    { form: "value" },
  );
}

const NETWORK: Ownership[] = [
  ...DIRECTIONS.flatMap((direction) => [
    row(
      "exclusive",
      "aws_security_group",
      direction,
      [
        link(`aws_vpc_security_group_${direction}_rule`, "security_group_id", singleRule),
        link("aws_security_group_rule", "security_group_id", directedRule(direction)),
      ],
      { parents: ["aws_security_group", "aws_default_security_group"], identity: RULE_IDENTITY, split: splitRule },
    ),
    row("listed", "aws_vpc_security_group_rules_exclusive", `${direction}_rule_ids`, [
      link(`aws_vpc_security_group_${direction}_rule`, "security_group_id", field("id"), {
        target: "security_group_id",
      }),
    ]),
    row(
      "exclusive",
      "aws_network_acl",
      direction,
      [
        link("aws_network_acl_rule", "network_acl_id", (child) =>
          (child.egress === true) === (direction === "egress") ? aclRule(child) : [],
        ),
      ],
      {
        parents: ["aws_network_acl", "aws_default_network_acl"],
        identity: ["rule_no"],
        split: (entry) => [isObject(entry) ? { ...entry, protocol: protocolName(entry.protocol) } : entry],
      },
    ),
  ]),
  row("exclusive", "aws_route_table", "route", [link("aws_route", "route_table_id", route)], {
    parents: ["aws_route_table", "aws_default_route_table"],
    identity: ["cidr_block", "ipv6_cidr_block", "destination_prefix_list_id"],
  }),
  row("overlapping", "aws_network_acl", "subnet_ids", [
    link("aws_network_acl_association", "network_acl_id", field("subnet_id")),
  ]),
  ...["main_route_table_id", "default_route_table_id"].map((attribute) =>
    row(
      "reflected",
      "aws_vpc",
      attribute,
      [
        link("aws_main_route_table_association", "vpc_id", field("route_table_id"), {
          restores: "original_route_table_id",
        }),
      ],
      { form: "value" },
    ),
  ),
  row("exclusive", "aws_instance", "vpc_security_group_ids", [
    link("aws_network_interface_sg_attachment", "network_interface_id", field("security_group_id"), {
      target: "primary_network_interface_id",
    }),
  ]),
  row("exclusive", "aws_network_interface", "security_groups", [
    link("aws_network_interface_sg_attachment", "network_interface_id", field("security_group_id")),
  ]),
  row(
    "exclusive",
    "aws_ec2_managed_prefix_list",
    "entry",
    [link("aws_ec2_managed_prefix_list_entry", "prefix_list_id", fields("cidr", "description"))],
    { identity: ["cidr"] },
  ),
  row("exclusive", "aws_nat_gateway", "secondary_allocation_ids", [
    link("aws_nat_gateway_eip_association", "nat_gateway_id", field("allocation_id")),
  ]),
  ...["route_table", "subnet", "security_group"].map((part) =>
    row("overlapping", "aws_vpc_endpoint", `${part}_ids`, [
      link(`aws_vpc_endpoint_${part}_association`, "vpc_endpoint_id", field(`${part}_id`)),
    ]),
  ),
  ...["accepter", "requester"].map((side) =>
    row(
      "exclusive",
      "aws_vpc_peering_connection",
      side,
      [link("aws_vpc_peering_connection_options", "vpc_peering_connection_id", field(side))],
      { form: "value" },
    ),
  ),
  row(
    "exclusive",
    "aws_route53_zone",
    "vpc",
    [link("aws_route53_zone_association", "zone_id", fields("vpc_id", "vpc_region"))],
    { identity: ["vpc_id"] },
  ),
];

const IAM: Ownership[] = [
  row(
    "exclusive",
    "aws_iam_role",
    "inline_policy",
    [link("aws_iam_role_policy", "role", fields("name", "policy"), BY_NAME)],
    {
      identity: ["name"],
      // An empty block is how a role says that it must have no inline policy.
      split: (entry) => (isObject(entry) && !entry.name && !entry.policy ? [] : [entry]),
    },
  ),
  row("exclusive", "aws_iam_role", "managed_policy_arns", [
    link("aws_iam_role_policy_attachment", "role", field("policy_arn"), BY_NAME),
    link("aws_iam_policy_attachment", "roles", field("policy_arn"), BY_NAME),
  ]),
  ...["role", "user", "group"].flatMap((who) => [
    row("listed", `aws_iam_${who}_policies_exclusive`, "policy_names", [
      link(`aws_iam_${who}_policy`, who, field("name"), { target: `${who}_name` }),
    ]),
    row("listed", `aws_iam_${who}_policy_attachments_exclusive`, "policy_arns", [
      link(`aws_iam_${who}_policy_attachment`, who, field("policy_arn"), { target: `${who}_name` }),
    ]),
    row("listed", "aws_iam_policy_attachment", `${who}s`, [
      link(`aws_iam_${who}_policy_attachment`, "policy_arn", field(who), { target: "policy_arn" }),
    ]),
  ]),
  row(
    "reflected",
    "aws_iam_policy",
    "attachment_count",
    [
      ...["role", "user", "group"].map((who) =>
        link(`aws_iam_${who}_policy_attachment`, "policy_arn", fields(who), { target: "arn" }),
      ),
      link(
        "aws_iam_policy_attachment",
        "policy_arn",
        (child) => ["role", "user", "group"].flatMap((who) => each(`${who}s`)(child).map((name) => ({ [who]: name }))),
        { target: "arn" },
      ),
    ],
    { form: "count" },
  ),
];

const COMPUTE: Ownership[] = [
  row(
    "exclusive",
    "aws_instance",
    "ebs_block_device",
    [link("aws_volume_attachment", "instance_id", fields("device_name", "volume_id"))],
    { identity: ["device_name"] },
  ),
  row("exclusive", "aws_elb", "instances", [link("aws_elb_attachment", "elb", field("instance"), BY_NAME)]),
  row("overlapping", "aws_autoscaling_group", "load_balancers", [
    link("aws_autoscaling_attachment", "autoscaling_group_name", each("elb"), BY_NAME),
    link("aws_autoscaling_traffic_source_attachment", "autoscaling_group_name", sourcesOfType("elb"), BY_NAME),
  ]),
  row("overlapping", "aws_autoscaling_group", "target_group_arns", [
    link("aws_autoscaling_attachment", "autoscaling_group_name", each("lb_target_group_arn"), BY_NAME),
    link("aws_autoscaling_traffic_source_attachment", "autoscaling_group_name", sourcesOfType("elbv2"), BY_NAME),
  ]),
  row(
    "overlapping",
    "aws_autoscaling_group",
    "traffic_source",
    [
      link(
        "aws_autoscaling_attachment",
        "autoscaling_group_name",
        (child) => [...trafficSource("elb")(child), ...trafficSource("lb_target_group_arn")(child)],
        BY_NAME,
      ),
      link("aws_autoscaling_traffic_source_attachment", "autoscaling_group_name", each("traffic_source"), BY_NAME),
    ],
    { identity: ["identifier"] },
  ),
  row(
    "exclusive",
    "aws_autoscaling_group",
    "tag",
    [link("aws_autoscaling_group_tag", "autoscaling_group_name", each("tag"), BY_NAME)],
    { identity: ["key"] },
  ),
  // A provider's `ignore_tags` is the usual way to combine the two, and a plan does not show it.
  ...["tags", "tags_all"].map((attribute) =>
    row(
      attribute === "tags" ? "ignored" : "reflected",
      "aws_instance",
      attribute,
      [link("aws_ec2_tag", "resource_id", fields("key", "value"))],
      {
        parents: [
          "aws_instance",
          "aws_vpc",
          "aws_subnet",
          "aws_security_group",
          "aws_route_table",
          "aws_network_acl",
          "aws_network_interface",
          "aws_internet_gateway",
          "aws_nat_gateway",
          "aws_eip",
          "aws_ebs_volume",
          "aws_vpc_endpoint",
          "aws_vpc_peering_connection",
          "aws_vpn_gateway",
          "aws_vpn_connection",
          "aws_ec2_transit_gateway",
          "aws_ec2_transit_gateway_vpc_attachment",
          "aws_launch_template",
        ],
        form: "map",
        identity: ["key"],
      },
    ),
  ),
];

const DATA: Ownership[] = [
  row(
    "ignored",
    "aws_dynamodb_table",
    "replica",
    [link("aws_dynamodb_table_replica", "global_table_arn", replica, { target: "arn" })],
    { identity: ["region_name"] },
  ),
  row(
    "exclusive",
    "aws_dynamodb_table",
    "global_secondary_index",
    [link("aws_dynamodb_global_secondary_index", "table_name", fields("name=index_name"), BY_NAME)],
    { identity: ["name"] },
  ),
  row("exclusive", "aws_rds_cluster", "iam_roles", [
    link("aws_rds_cluster_role_association", "db_cluster_identifier", field("role_arn"), {
      target: "cluster_identifier",
    }),
  ]),
  row(
    "overlapping",
    "aws_redshift_cluster",
    "default_iam_role_arn",
    [
      link("aws_redshift_cluster_iam_roles", "cluster_identifier", field("default_iam_role_arn"), {
        target: "cluster_identifier",
      }),
    ],
    { form: "value" },
  ),
  row(
    "exclusive",
    "aws_s3_access_point",
    "policy",
    [link("aws_s3control_access_point_policy", "access_point_arn", field("policy"), { target: "arn" })],
    { form: "value" },
  ),
  row(
    "ignored",
    "aws_wafv2_web_acl",
    "rule",
    [
      link("aws_wafv2_web_acl_rule", "web_acl_arn", fields("name", "priority"), { target: "arn" }),
      link("aws_wafv2_web_acl_rule_group_association", "web_acl_arn", fields("name=rule_name", "priority"), {
        target: "arn",
      }),
    ],
    { identity: ["name"] },
  ),
  row(
    "exclusive",
    "aws_cloudwatch_event_bus_policy",
    "policy",
    [
      link("aws_cloudwatch_event_permission", "event_bus_name", fields("Sid=statement_id"), {
        target: "event_bus_name",
      }),
    ],
    {
      identity: ["Sid"],
      split: (policy) => entriesOfJson(policy, "Statement"),
    },
  ),
  bucketSetting("versioning", "versioning", block(versioning)),
  bucketSetting("policy", "policy", field("policy")),
  bucketSetting("acl", "acl", field("acl")),
  bucketSetting("grant", "acl", field("access_control_policy[0].grant")),
  bucketSetting("cors_rule", "cors_configuration", field("cors_rule")),
  bucketSetting("lifecycle_rule", "lifecycle_configuration", field("rule")),
  bucketSetting("logging", "logging", block(fields("target_bucket", "target_prefix"))),
  bucketSetting("object_lock_configuration", "object_lock_configuration", block(fields("object_lock_enabled", "rule"))),
  bucketSetting("replication_configuration", "replication_configuration", block(fields("role", "rules=rule"))),
  bucketSetting("server_side_encryption_configuration", "server_side_encryption_configuration", block(fields("rule"))),
  bucketSetting("acceleration_status", "accelerate_configuration", field("status")),
  bucketSetting("request_payer", "request_payment_configuration", field("payer")),
  bucketSetting("website", "website_configuration", block(whole)),
  bucketSetting("website_domain", "website_configuration", field("website_domain")),
  bucketSetting("website_endpoint", "website_configuration", field("website_endpoint")),
];

export const AWS: Ownership[] = [...NETWORK, ...IAM, ...COMPUTE, ...DATA];

export const AWS_SINGLE_OWNERS: SingleOwner[] = [
  { type: "aws_iam_policy_attachment", key: ["policy_arn"] },
  { type: "aws_iam_group_membership", key: ["group"] },
  ...["notification", "lifecycle_configuration", "cors_configuration", "replication_configuration", "policy"].map(
    (setting) => ({ type: `aws_s3_bucket_${setting}`, key: ["bucket"] }),
  ),
];
