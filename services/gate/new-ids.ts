// Gives a stand-in to the ids of resources that do not exist yet, so that policies can join on them.
import type { Plan, PlannedChange } from "../../model/plan.ts";
import { type Attributes, mapMembers, member, UNKNOWN, type Value } from "../../model/value.ts";
import { Pending } from "../../replay/pending.ts";

/**
 * Ids that the cloud makes up, so that no text in a program or a policy can equal them, and the endings of the arguments
 * that take them. A plan hides operators, but such an argument is valid only if it is the id itself.
 */
const GENERATED: Record<string, string> = {
  "aws_vpc.id": "vpc_id",
  "aws_vpc.main_route_table_id": "route_table_id",
  "aws_vpc.default_security_group_id": "security_group_id",
  "aws_vpc.default_network_acl_id": "network_acl_id",
  "aws_subnet.id": "subnet_id",
  "aws_route_table.id": "route_table_id",
  "aws_internet_gateway.id": "gateway_id",
  "aws_egress_only_internet_gateway.id": "gateway_id",
  "aws_nat_gateway.id": "gateway_id",
  "aws_vpn_gateway.id": "gateway_id",
  "aws_ec2_transit_gateway.id": "gateway_id",
  "aws_vpc_peering_connection.id": "peering_connection_id",
  "aws_vpc_endpoint.id": "endpoint_id",
  "aws_security_group.id": "security_group_id",
  "aws_network_acl.id": "network_acl_id",
  "aws_network_interface.id": "network_interface_id",
  "aws_ec2_managed_prefix_list.id": "prefix_list_id",
  "aws_instance.id": "instance_id",
  "aws_ebs_volume.id": "volume_id",
  "aws_efs_file_system.id": "file_system_id",
  "aws_eip.id": "allocation_id",
  "aws_lb.arn": "load_balancer_arn",
  "aws_lb_target_group.arn": "target_group_arn",
  "aws_kms_key.arn": "key_id",
  "aws_route53_zone.zone_id": "zone_id",
};

/** Attributes that will equal another of the same resource, and the arguments that take them. */
const COPIES: Record<string, [source: string, argument: string]> = {
  "aws_s3_bucket.id": ["bucket", "bucket"],
  "aws_iam_role.id": ["name", "role"],
  "aws_iam_user.id": ["name", "user"],
  "aws_iam_group.id": ["name", "group"],
  "aws_db_subnet_group.id": ["name", "subnet_group_name"],
  "aws_vpc.default_route_table_id": ["main_route_table_id", "route_table_id"],
  "aws_default_route_table.id": ["default_route_table_id", "route_table_id"],
};

/** The plan, with a known or pending value wherever that is certain. */
export function withNewIds(plan: Plan): Plan {
  const changes = new Map(
    plan.changes.filter(({ deposed }) => deposed === undefined).map((change) => [change.address, change]),
  );
  const resolve = (change: PlannedChange, name: string, depth = 0): Value => {
    const value = member(change.after?.attributes, name);
    // Real plans have no cycles, but a file can say anything.
    if (value !== UNKNOWN || depth > 10) return value ?? (value === null ? null : UNKNOWN);
    const [source] = COPIES[`${change.type}.${name}`] ?? [];
    if (source) return resolve(change, source, depth + 1) ?? UNKNOWN;
    if (isNew(change) && `${change.type}.${name}` in GENERATED) return new Pending(`${change.address}.${name}`);
    const reference = change.references?.[name];
    const target = reference && changes.get(reference.address);
    return target && takes(change, name, `${target.type}.${reference.attribute}`)
      ? resolve(target, reference.attribute, depth + 1)
      : UNKNOWN;
  };
  const withIds = (change: PlannedChange): Attributes =>
    mapMembers(change.after!.attributes, (_, name) => resolve(change, name));
  return {
    ...plan,
    changes: plan.changes.map((change) =>
      change.after && change.action !== "no-op"
        ? { ...change, after: { ...change.after, attributes: withIds(change) } }
        : change,
    ),
  };
}

function isNew({ mode, action }: PlannedChange): boolean {
  return mode === "managed" && (action === "create" || action === "replace");
}

/** A bucket's own `bucket` is a new name, which is often made from another's. */
function takes({ type }: PlannedChange, argument: string, source: string): boolean {
  const ending = GENERATED[source] ?? COPIES[source]?.[1];
  return ending !== undefined && argument.endsWith(ending) && type !== "aws_s3_bucket";
}
