import { expect, it } from "vitest";
import { builtIn, cases } from "../../../test/built-in.ts";
import { pending, testPolicy, unknown } from "../../testing.ts";

const NETWORK = {
  "aws_vpc.v": { id: "vpc-1", main_route_table_id: "rtb-main" },
  "aws_subnet.s": { id: "subnet-1", vpc_id: "vpc-1" },
};
const BASE = { ...NETWORK, "aws_instance.i": { id: "i-1", subnet_id: "subnet-1" } };
const OUT = { cidr_block: "0.0.0.0/0", gateway_id: "igw-1" };
const table = (...route) => ({ "aws_route_table.t": { id: "rtb-1", route } });
const ASSOCIATION = { "aws_route_table_association.a": { subnet_id: "subnet-1", route_table_id: "rtb-1" } };
const MAIN = {
  "aws_main_route_table_association.m": {
    vpc_id: "vpc-1",
    route_table_id: "rtb-1",
    original_route_table_id: "rtb-main",
  },
};
const route = (route_table_id, gateway_id = "igw-1") => ({
  "aws_route.r": { route_table_id, destination_cidr_block: "0.0.0.0/0", gateway_id },
});
const MOVED_MAIN = { "aws_vpc.v": { id: "vpc-1", main_route_table_id: "rtb-1" } };

cases("aws/no-instance-in-public-subnet", [
  ["an inline route", { ...BASE, ...ASSOCIATION, ...table(OUT) }, "fail"],
  ["an IPv6 route", { ...BASE, ...ASSOCIATION, ...table({ ipv6_cidr_block: "::/0", gateway_id: "igw-1" }) }, "fail"],
  [
    "a route added later",
    [
      { ...BASE, ...ASSOCIATION, ...table() },
      { ...BASE, ...ASSOCIATION, ...table(), ...route("rtb-1") },
    ],
    "fail",
  ],
  [
    "a deleted route that the table still lists",
    [
      { ...BASE, ...ASSOCIATION, ...table(OUT), ...route("rtb-1") },
      { ...BASE, ...ASSOCIATION, ...table(OUT) },
    ],
    "pass",
  ],
  [
    "NAT and VPN gateways",
    {
      ...BASE,
      ...ASSOCIATION,
      ...table({ ...OUT, gateway_id: "", nat_gateway_id: "nat-1" }, { cidr_block: "10.0.0.0/8", gateway_id: "vgw-1" }),
    },
    "pass",
  ],
  ["a route in the unmanaged main table", { ...BASE, ...route("rtb-main") }, "fail"],
  [
    "a public main table that the subnet does not use",
    { ...BASE, ...route("rtb-main"), ...ASSOCIATION, ...table() },
    "pass",
  ],
  [
    "the default table",
    { ...BASE, "aws_default_route_table.d": { id: "rtb-main", vpc_id: "vpc-1", route: [OUT] } },
    "fail",
  ],
  ["a new main table that the VPC does not show yet", { ...BASE, ...MAIN, ...table(OUT) }, "fail"],
  [
    "a main table given up, which the VPC still shows",
    [
      { ...BASE, ...MOVED_MAIN, ...MAIN, ...table(OUT) },
      { ...BASE, ...MOVED_MAIN, ...table(OUT) },
    ],
    "pass",
  ],
  ["a subnet of another stack", { "aws_instance.i": { subnet_id: "subnet-9" }, ...route("rtb-main") }, "unknown"],
  [
    "a second interface",
    {
      ...BASE,
      ...ASSOCIATION,
      ...table(OUT),
      "aws_instance.i": { id: "i-1", subnet_id: "subnet-2" },
      "aws_network_interface.n": { id: "eni-1", subnet_id: "subnet-1" },
      "aws_network_interface_attachment.n": { instance_id: "i-1", network_interface_id: "eni-1" },
    },
    "fail",
  ],
  [
    "a gateway that is still to be made",
    { ...BASE, "aws_internet_gateway.g": { id: pending("g") }, ...route("rtb-main", pending("g")) },
    "fail",
  ],
  ["a route in an unknown table", { ...BASE, ...route(unknown) }, "unknown"],
  ["an unknown subnet", { ...BASE, "aws_instance.i": { subnet_id: unknown } }, "unknown"],
]);

it("names the chain from the instance to the route", () => {
  const { findings } = testPolicy(builtIn("aws/no-instance-in-public-subnet"), [
    { ...BASE, ...ASSOCIATION, ...table(), ...route("rtb-1") },
  ]);
  expect(findings[0].chain).toEqual([
    "aws_instance.i",
    "aws_subnet.s",
    "aws_route_table_association.a",
    "aws_route_table.t",
    "aws_route.r",
  ]);
});

const DATABASE = {
  ...NETWORK,
  "aws_subnet.z": { id: "subnet-0", vpc_id: "vpc-0" },
  "aws_vpc.z": { id: "vpc-0", main_route_table_id: "rtb-0" },
  "aws_db_instance.d": { db_subnet_group_name: "db" },
  "aws_db_subnet_group.g": { name: "db", subnet_ids: ["subnet-0", "subnet-1"] },
};
cases("aws/no-database-in-public-subnet", [
  ["one public subnet of two", { ...DATABASE, ...route("rtb-main") }, "fail"],
  ["private subnets", DATABASE, "pass"],
]);

cases("aws/no-instance-in-public-subnet", [
  ["an association with another stack's table", { ...BASE, ...ASSOCIATION }, "unknown"],
  ["a route added to another stack's table", { ...BASE, ...ASSOCIATION, ...route("rtb-1") }, "fail"],
  ["an association with the VPC's own table", { ...BASE, ...MOVED_MAIN, ...ASSOCIATION }, "pass"],
]);

cases("aws/no-database-in-public-subnet", [
  ["another stack's subnet group", { "aws_db_instance.d": { db_subnet_group_name: "shared" } }, "unknown"],
]);
