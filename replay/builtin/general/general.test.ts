import { cases } from "../../../test/built-in.ts";
import { secret, unknown } from "../../testing.ts";

cases(
  "general/allowed-regions",
  [
    [
      "a pattern",
      { "aws_vpc.a": { region: "eu-west-1" }, "aws_vpc.b": { region: "us-east-1" } },
      { "aws_vpc.b": "fail" },
    ],
    ["only an ARN", { "aws_vpc.a": { arn: "arn:aws:ec2:us-east-1:1:vpc/a" } }, "fail"],
    [
      "global resources",
      { "aws_iam_role.a": { arn: "arn:aws:iam::1:role/a" }, "azurerm_dns_zone.z": { location: "global" } },
      "pass",
    ],
    ["Azure's two spellings", { "azurerm_resource_group.a": { location: "West Europe" } }, "pass"],
    [
      "a zone",
      { "google_compute_disk.a": { zone: "europe-west1-b" }, "google_compute_disk.b": { zone: "us-east1-b" } },
      { "google_compute_disk.b": "fail" },
    ],
  ],
  { config: { regions: ["eu-*", "westeurope", "europe-west1"] } },
);
cases("general/allowed-regions", [["no configuration", { "aws_vpc.a": { region: "us-east-1" } }, "unknown"]]);

cases(
  "general/required-tags",
  [
    ["none", { "aws_vpc.a": { tags: null, tags_all: {} } }, "fail"],
    ["an empty value", { "azurerm_resource_group.a": { tags: { owner: "" } } }, "fail"],
    ["a provider's default", { "aws_vpc.a": { tags: {}, tags_all: { owner: "a" } } }, "pass"],
    ["its own, while the defaults are unknown", { "aws_vpc.a": { tags: { owner: "a" }, tags_all: unknown } }, "pass"],
    ["labels, not network tags", { "google_compute_instance.a": { tags: ["owner"], labels: {} } }, "fail"],
    ["a type with no tags", { "aws_route.a": { id: "r" } }, "pass"],
  ],
  { config: { tags: ["owner"] } },
);

const cluster = (version) => ({ "aws_eks_cluster.c": { id: "c", version } });
cases("general/version-never-decreases", [
  ["up, though lower as text", [cluster("1.9"), cluster("1.10")], "pass"],
  ["down", [cluster("1.10"), cluster("1.9")], "fail"],
  ["a shorter name for the same", [cluster("1.29.4"), cluster("1.29")], "pass"],
  ["down, through a move", [cluster("1.10"), { "aws_eks_cluster.d": { id: "c", version: "1.9" } }], "fail"],
  [
    "an engine's own form",
    ["3.05.2", "3.04.0"].map((end) => ({ "aws_rds_cluster.c": { engine_version: `8.0.mysql_aurora.${end}` } })),
    "fail",
  ],
]);

const database = (id, size = 1) => ({ "aws_db_instance.d": { id, size } });
cases("general/keep-stateful-resources", [
  ["deleted", [database("a"), {}], "fail"],
  ["replaced", [database("a"), database("b")], "fail"],
  ["updated", [database("a"), database("a", 2)], "pass"],
  ["moved", [database("a"), { "aws_db_instance.e": { id: "a", size: 1 } }], "pass"],
]);
cases("general/keep-stateful-resources", [["forgotten", [database("a"), {}], "pass"]], {
  intents: { 2: { forgets: ["aws_db_instance.d"] } },
});

const password = (text) => ({ "random_password.p": { result: secret(text) } });
const parameter = { "aws_ssm_parameter.p": { type: "String", version: 1 } };
cases(
  "general/secrets-rotated",
  [
    ["kept for too long", [password("a"), password("a"), password("a")], "fail"],
    ["rotated in time", [password("a"), password("b"), password("b")], "pass"],
    ["a plain parameter", [parameter, parameter, parameter], "pass"],
  ],
  { times: ["2026-01-01", "2026-03-01", "2026-05-01"] },
);
