import { type Attributes, type Context, type Graph, policy, type Resource } from "../../policy.ts";
import { listOf } from "../exposure.ts";

type Reader = Pick<Context<unknown>, "graph" | "maybe" | "unknown">;
type Chain = (Resource | undefined)[];

const TABLES = ["aws_route_table", "aws_default_route_table"];

/** The resources that make a subnet public: its table has a route to an internet gateway. */
function wayOut(context: Reader, subnetId: unknown): Chain | undefined {
  const { graph } = context;
  const [subnet] = ["aws_subnet", "aws_default_subnet", "data.aws_subnet"].flatMap((type) =>
    graph.where(type, "id", subnetId),
  );
  const [association] = graph.where("aws_route_table_association", "subnet_id", subnetId);
  // A subnet that is managed elsewhere may have its association there too, so its main table proves nothing.
  const [tableId, cause] = association
    ? [association.attributes.route_table_id, association]
    : subnet?.mode === "managed"
      ? mainTable(graph, subnet.attributes.vpc_id)
      : [];
  if (!tableId) context.unknown("the route table of its subnet is not in this stack");
  const route = tableId ? internetRoute(context, tableId) : undefined;
  if (!route && association && !isOwnTable(graph, tableId))
    context.unknown("the route table of its subnet is not in this stack");
  return route && [subnet, cause, ...route];
}

/** A VPC's first table has no resource of its own, but is as much the stack's as the VPC is. */
function isOwnTable(graph: Graph, id: unknown): boolean {
  return (
    TABLES.some((type) => graph.where(type, "id", id).length > 0) ||
    ["main_route_table_id", "default_route_table_id"].some((path) => graph.where("aws_vpc", path, id).length > 0)
  );
}

/** The id of a VPC's main table, and the resource that says so. */
function mainTable(graph: Graph, vpcId: unknown): [unknown?, Resource?] {
  const [association] = graph.where("aws_main_route_table_association", "vpc_id", vpcId);
  if (association) return [association.attributes.route_table_id, association];
  const [vpc] = ["aws_vpc", "aws_default_vpc", "data.aws_vpc"].flatMap((type) => graph.where(type, "id", vpcId));
  if (vpc) return [graph.children(vpc, "main_route_table_id")[0]?.value, vpc];
  return [graph.where("aws_default_route_table", "vpc_id", vpcId)[0]?.attributes.id];
}

function internetRoute({ graph, maybe }: Reader, tableId: unknown): Chain | undefined {
  const isGateway = (id: string): boolean =>
    Boolean(id) &&
    (graph.where("aws_internet_gateway", "id", id).length > 0 || (!isOtherGateway(id) && id.startsWith("igw-")));
  const isOtherGateway = (id: string): boolean => graph.where("aws_vpn_gateway", "id", id).length > 0;
  const [table] = TABLES.flatMap((type) => graph.where(type, "id", tableId));
  if (table) {
    const route = graph.children(table, "route").find((route) => maybe(() => isGateway(route.value.gateway_id)));
    return route && [table, route.resource];
  }
  const route = graph
    .where("aws_route", "route_table_id", tableId)
    .find((route) => maybe(() => isGateway(route.attributes.gateway_id)));
  return route && [route];
}

/** An instance can name network interfaces instead of a subnet, and gain more by attachment. */
function subnetsOf({ graph, maybe }: Reader, instance: Resource): Set<unknown> {
  const subnets = new Set([maybe(() => instance.attributes.subnet_id)]);
  if (graph.all("aws_network_interface").length === 0) return subnets;
  const attached = maybe(() =>
    [
      ...graph
        .where("aws_network_interface_attachment", "instance_id", instance.attributes.id)
        .map(({ attributes }) => attributes),
      ...listOf<Attributes>(instance.attributes.network_interface),
      ...listOf<Attributes>(instance.attributes.primary_network_interface),
    ].map((attachment) => attachment.network_interface_id),
  );
  for (const id of attached ?? []) {
    for (const { attributes } of graph.where("aws_network_interface", "id", id))
      subnets.add(maybe(() => attributes.subnet_id));
  }
  return subnets;
}

function checkSubnets(context: Context<unknown>, subnetIds: Iterable<unknown>, via: Chain = []): void {
  for (const id of subnetIds) {
    const chain = id ? context.maybe(() => wayOut(context, id)) : undefined;
    if (chain) context.fail("its subnet has a route to an internet gateway", [...via, ...chain]);
  }
}

const SUBNET_GROUPS: Record<string, [type: string, pointer: string]> = {
  aws_db_instance: ["aws_db_subnet_group", "db_subnet_group_name"],
  aws_rds_cluster: ["aws_db_subnet_group", "db_subnet_group_name"],
  aws_redshift_cluster: ["aws_redshift_subnet_group", "cluster_subnet_group_name"],
  aws_elasticache_cluster: ["aws_elasticache_subnet_group", "subnet_group_name"],
  aws_elasticache_replication_group: ["aws_elasticache_subnet_group", "subnet_group_name"],
};

export default [
  policy({
    name: "aws/no-instance-in-public-subnet",
    description: "No instance is in a subnet whose route table, explicit or main, leads to an internet gateway",
    severity: "high",
    types: ["aws_instance", "aws_spot_instance_request"],
    check: (context) => checkSubnets(context, subnetsOf(context, context.resource)),
  }),
  policy({
    name: "aws/no-database-in-public-subnet",
    description: "No subnet of a database's or cache's subnet group leads to an internet gateway",
    severity: "high",
    types: Object.keys(SUBNET_GROUPS),
    check(context) {
      const [type, pointer] = SUBNET_GROUPS[context.resource.type]!;
      const name = context.resource.attributes[pointer];
      if (!name) return;
      const [group] = [type, `data.${type}`].flatMap((kind) => context.graph.where(kind, "name", name));
      if (group) checkSubnets(context, listOf(group.attributes.subnet_ids), [group]);
      else context.unknown("its subnet group is not in this stack");
    },
  }),
];
