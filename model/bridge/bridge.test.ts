import { expect, test } from "vitest";
import { eachLeaf, formatPath, parsePath, valueAt } from "../path.ts";
import { UNKNOWN } from "../value.ts";
import { asTerraform, nativePath, terraformPath, terraformType } from "./bridge.ts";
import { ENCRYPTED } from "./encrypted.ts";

test.each([
  ["aws:ec2/routeTable:RouteTable", "aws_route_table"],
  ["aws:ec2/tag:Tag", "aws_ec2_tag"],
  ["aws:rds/instance:Instance", "aws_db_instance"],
  ["aws:lb/loadBalancer:LoadBalancer", "aws_lb"],
  ["aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule", "aws_vpc_security_group_ingress_rule"],
  ["aws:s3/bucketV2:BucketV2", "aws_s3_bucket"],
  ["aws:s3/bucketVersioningV2:BucketVersioningV2", "aws_s3_bucket_versioning"],
  ["aws:future/widgetGroup:WidgetGroup", "aws_future_widget_group"],
  ["azure:network/networkSecurityRule:NetworkSecurityRule", "azurerm_network_security_rule"],
  ["azure:storage/account:Account", "azurerm_storage_account"],
  ["gcp:projects/iAMBinding:IAMBinding", "google_project_iam_binding"],
  ["gcp:sql/databaseInstance:DatabaseInstance", "google_sql_database_instance"],
  ["azure-native:network/v20230201:SecurityRule", "azure-native:network:SecurityRule"],
  ["kubernetes:core/v1:Secret", "kubernetes:core/v1:Secret"],
  ["aws_instance", "aws_instance"],
])("%s is %s", (token, type) => expect(terraformType(token)).toBe(type));

const instance = {
  type: "aws:ec2/instance:Instance",
  attributes: {
    ebsBlockDevices: [{ deviceName: "/dev/sdb", tags: { costCentre: "a" } }],
    ephemeralBlockDevices: [],
    vpcSecurityGroupIds: ["sg-1"],
    ipv6AddressCount: 0,
    rootBlockDevice: { volumeSize: 8 },
    tags: { AppVersion: "1", routes: "x" },
  },
};

test("lists lose their plural, single blocks become lists, and the keys of maps stay", () => {
  expect(asTerraform(instance)).toEqual({
    type: "aws_instance",
    attributes: {
      ebs_block_device: [{ device_name: "/dev/sdb", tags: { costCentre: "a" } }],
      ephemeral_block_device: [],
      vpc_security_group_ids: ["sg-1"],
      ipv6_address_count: 0,
      root_block_device: [{ volume_size: 8 }],
      tags: { AppVersion: "1", routes: "x" },
    },
  });
});

test("one property can have another name in another type, whatever its value", () => {
  const names = (type, attributes) => Object.keys(asTerraform({ type, attributes }).attributes);
  expect(names("aws:autoscaling/group:Group", { tags: UNKNOWN })).toEqual(["tag"]);
  expect(names("aws:ec2/routeTable:RouteTable", { tags: null, routes: ENCRYPTED })).toEqual(["tags", "route"]);
  expect(names("aws:lambda/function:Function", { name: "f", constructor: 1 })).toEqual([
    "function_name",
    "constructor",
  ]);
  expect(names("aws:s3/bucketV2:BucketV2", { versionings: [] })).toEqual(["versioning"]);
});

test("paths lead to the same value on both sides", () => {
  eachLeaf(instance.attributes, (value, path) => {
    const converted = terraformPath(instance, path);
    expect(valueAt(asTerraform(instance).attributes, converted), formatPath(path)).toEqual(value);
    expect(nativePath(instance, converted)).toEqual(path);
  });
  const empty = { type: "aws:ec2/routeTable:RouteTable", attributes: {} };
  expect(formatPath(nativePath(empty, parsePath("route[0].cidr_block")))).toBe("routes[0].cidrBlock");
});

test("a Terraform resource is not copied", () => {
  const resource = { type: "aws_instance", attributes: { userData: [{}] } };
  expect(asTerraform(resource)).toBe(resource);
  expect(nativePath(resource, ["userData", 0])).toEqual(["userData", 0]);
});
