import { describe, expect, it } from "vitest";
import { UNKNOWN } from "../value.ts";
import { parentsOf, trueChildren } from "./children.ts";
import { lookupIn } from "./lookup.ts";
import { linksOf } from "./table.ts";

const resource = (address, attributes) => ({
  address,
  type: address.split(".")[0],
  mode: "managed",
  provider: "p",
  dependencies: [],
  attributes,
});
const children = (parent, attribute, live = [], removed = []) =>
  trueChildren(parent, attribute, lookupIn(live), lookupIn(removed));
const items = (...args) => children(...args).map(({ item }) => item);

const group = (...ingress) => resource("aws_security_group.a", { id: "sg-1", ingress });
const block = (port, more) => ({
  protocol: "tcp",
  from_port: port,
  to_port: port,
  description: "",
  self: false,
  ...more,
});
const rule = (port, more) =>
  resource(`aws_vpc_security_group_ingress_rule.r${port}`, {
    security_group_id: "sg-1",
    ip_protocol: "tcp",
    from_port: port,
    to_port: port,
    ...more,
  });

describe("a parent's true children", () => {
  it("include a standalone child once, whether or not the list has caught up", () => {
    const ssh = rule(22, { cidr_ipv4: "0.0.0.0/0" });
    expect(children(group(), "ingress", [ssh])).toMatchObject([
      { item: { from_port: 22, cidr_blocks: ["0.0.0.0/0"] }, resource: ssh, listed: false },
    ]);
    expect(children(group(block(22, { cidr_blocks: ["0.0.0.0/0"] })), "ingress", [ssh])).toMatchObject([
      { resource: ssh, listed: true },
    ]);
  });

  it("lose only the removed source of a block that the cloud merged", () => {
    const merged = group(block(22, { cidr_blocks: ["0.0.0.0/0", "10.0.0.0/8"] }));
    expect(items(merged, "ingress", [], [rule(22, { cidr_ipv4: "0.0.0.0/0" })])).toMatchObject([
      { cidr_blocks: ["10.0.0.0/8"] },
    ]);
  });

  it("match a rule across its spellings", () => {
    const parent = group(
      block(0, { protocol: "-1", cidr_blocks: ["10.0.0.0/8"] }),
      block(80, { self: true }),
      block(81, { security_groups: ["sg-2"] }),
    );
    const live = [
      rule(null, { ip_protocol: "-1", cidr_ipv4: "10.0.0.0/8" }),
      rule(80, { ip_protocol: "6", referenced_security_group_id: "sg-1" }),
      resource(
        "aws_security_group_rule.in",
        block(81, { type: "ingress", security_group_id: "sg-1", source_security_group_id: "sg-2" }),
      ),
      resource(
        "aws_security_group_rule.out",
        block(82, { type: "egress", security_group_id: "sg-1", cidr_blocks: ["10.0.0.0/8"] }),
      ),
    ];
    expect(children(parent, "ingress", live).map(({ listed }) => listed)).toEqual([true, true, true]);
  });

  it("take a route's target from the standalone route", () => {
    const table = resource("aws_route_table.t", {
      id: "rtb-1",
      route: [{ cidr_block: "0.0.0.0/0", ipv6_cidr_block: "", gateway_id: "igw-1" }],
    });
    const route = resource("aws_route.r", {
      route_table_id: "rtb-1",
      destination_cidr_block: "0.0.0.0/0",
      nat_gateway_id: "nat-1",
    });
    expect(items(table, "route", [route])).toMatchObject([{ gateway_id: null, nat_gateway_id: "nat-1" }]);
  });

  it("follow a scalar that lags, and its return when the child is deleted", () => {
    const vpc = (table) => resource("aws_vpc.v", { id: "vpc-1", main_route_table_id: table });
    const association = resource("aws_main_route_table_association.m", {
      vpc_id: "vpc-1",
      route_table_id: "rtb-2",
      original_route_table_id: "rtb-1",
    });
    expect(items(vpc("rtb-1"), "main_route_table_id", [association])).toEqual(["rtb-2"]);
    expect(items(vpc("rtb-2"), "main_route_table_id", [], [association])).toEqual(["rtb-1"]);
  });

  it("keep to the parent's resource group and subscription", () => {
    const parent = resource("azurerm_network_security_group.g", {
      id: "/subscriptions/1/x",
      name: "web",
      resource_group_name: "Prod",
      security_rule: [],
    });
    const live = [
      ["a", 1, "prod"],
      ["b", 1, "test"],
      ["c", 2, "prod"],
    ].map(([name, subscription, resource_group_name]) =>
      resource(`azurerm_network_security_rule.${name}`, {
        name,
        id: `/subscriptions/${subscription}/y`,
        network_security_group_name: "web",
        resource_group_name,
      }),
    );
    expect(items(parent, "security_rule", live)).toMatchObject([{ name: "a" }]);
    const [[row, link]] = linksOf("azurerm_network_security_rule");
    expect(live.map((child) => parentsOf(child, row, link, lookupIn([parent])).length)).toEqual([1, 0, 0]);
  });

  it("read the grants inside a Google policy document", () => {
    const policy_data = JSON.stringify({ bindings: [{ role: "roles/viewer", members: ["user:a", "user:b"] }] });
    const member = resource("google_project_iam_member.b", {
      project: "p",
      role: "roles/viewer",
      member: "user:b",
      condition: [],
    });
    expect(
      children(resource("google_project_iam_policy.p", { project: "p", policy_data }), "policy_data", [member]),
    ).toMatchObject([{ item: { member: "user:a" } }, { item: { member: "user:b" }, resource: member, listed: true }]);
  });

  it("keep an unknown list beside the children that are known", () => {
    const parent = resource("aws_security_group.a", { id: "sg-1", ingress: UNKNOWN });
    expect(items(parent, "ingress", [rule(22, { cidr_ipv4: "0.0.0.0/0" })])).toMatchObject([
      UNKNOWN,
      { from_port: 22 },
    ]);
  });
});
