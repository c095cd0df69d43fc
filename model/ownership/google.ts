import { type Attributes, isObject, member, type Value } from "../value.ts";
import {
  type Entries,
  each,
  entriesOfJson,
  field,
  fields,
  type Link,
  link,
  listOf,
  type Ownership,
  row,
  type SingleOwner,
  whole,
} from "./row.ts";

/** What has IAM resources, and the attributes by which they name it. The first is the most particular. */
const IAM_TARGETS: Record<string, [string, ...string[]]> = {
  project: ["project"],
  folder: ["folder"],
  organization: ["org_id"],
  billing_account: ["billing_account_id"],
  service_account: ["service_account_id"],
  storage_bucket: ["bucket"],
  bigquery_dataset: ["dataset_id", "project"],
  bigquery_table: ["table_id", "dataset_id", "project"],
  kms_key_ring: ["key_ring_id"],
  kms_crypto_key: ["crypto_key_id"],
  pubsub_topic: ["topic", "project"],
  pubsub_subscription: ["subscription", "project"],
  secret_manager_secret: ["secret_id", "project"],
  artifact_registry_repository: ["repository", "location", "project"],
  cloud_run_service: ["service", "location", "project"],
  cloud_run_v2_service: ["name", "location", "project"],
  cloudfunctions_function: ["cloud_function", "region", "project"],
  cloudfunctions2_function: ["cloud_function", "location", "project"],
  compute_instance: ["instance_name", "zone", "project"],
  compute_subnetwork: ["subnetwork", "region", "project"],
  spanner_database: ["database", "instance", "project"],
};

/** A role with a condition is a binding of its own. */
const CONDITION = "condition[0].title";
const same = (...names: string[]): [string, string][] => names.map((name) => [name, name]);

/** One grant for each member of a binding, be it a resource or an entry of a policy document. */
function grants(binding: Value): Value[] {
  if (!isObject(binding)) return [binding];
  const condition = member(listOf(binding.condition)[0], "title") ?? null;
  const members = listOf(binding.members ?? binding.member);
  return members.map((member): Attributes => ({ role: binding.role ?? null, member, condition }));
}

const IAM = Object.entries(IAM_TARGETS).flatMap(([name, [target, ...scope]]): Ownership[] => [
  row(
    "listed",
    `google_${name}_iam_policy`,
    "policy_data",
    ["binding", "member"].map((kind) =>
      link(`google_${name}_iam_${kind}`, target, whole, { target, scope: same(...scope) }),
    ),
    { split: (entry) => entriesOfJson(entry, "bindings").flatMap(grants) },
  ),
  row("listed", `google_${name}_iam_binding`, "members", [
    link(`google_${name}_iam_member`, target, field("member"), {
      target,
      scope: same(...scope),
      exactly: ["role", CONDITION],
    }),
  ]),
]);

const ACCESS = [
  "role",
  "user_by_email",
  "group_by_email",
  "domain",
  "special_group",
  "iam_member",
  "view",
  "dataset",
  "routine",
];
const PERIMETER = "google_access_context_manager_service_perimeter";
const BY_NAME = { target: "name" };
const inProject = (target: string, ...more: string[]): Partial<Link> => ({ target, scope: same("project", ...more) });
const policyOf = (direction: string): Entries => fields(`${direction}_from`, `${direction}_to`);

export const GOOGLE: Ownership[] = [
  ...IAM,
  row(
    "exclusive",
    "google_bigquery_dataset",
    "access",
    [link("google_bigquery_dataset_access", "dataset_id", fields(...ACCESS), inProject("dataset_id"))],
    { identity: ACCESS },
  ),
  row(
    "ignored",
    "google_compute_instance",
    "attached_disk",
    ["id", "self_link", "name"].map((target) =>
      link("google_compute_attached_disk", "instance", fields("device_name", "source=disk"), inProject(target, "zone")),
    ),
    { identity: ["device_name"] },
  ),
  row("exclusive", "google_compute_instance_group", "instances", [
    link("google_compute_instance_group_membership", "instance_group", field("instance"), inProject("name", "zone")),
  ]),
  row(
    "listed",
    "google_compute_project_metadata",
    "metadata",
    [link("google_compute_project_metadata_item", "project", fields("key", "value"), { target: "project" })],
    { form: "map", identity: ["key"] },
  ),
  ...["nat_ips", "drain_nat_ips"].map((attribute) =>
    row("exclusive", "google_compute_router_nat", attribute, [
      link("google_compute_router_nat_address", "router_nat", each(attribute), inProject("name", "router", "region")),
    ]),
  ),
  row(
    "exclusive",
    "google_container_cluster",
    "node_pool",
    ["id", "name"].map((target) => link("google_container_node_pool", "cluster", whole, inProject(target, "location"))),
    { identity: ["name"] },
  ),
  row(
    "ignored",
    "google_access_context_manager_access_level",
    "basic[0].conditions",
    [
      link(
        "google_access_context_manager_access_level_condition",
        "access_level",
        fields("ip_subnetworks", "members", "regions", "required_access_levels"),
        BY_NAME,
      ),
    ],
    { identity: ["ip_subnetworks", "members", "regions", "required_access_levels"] },
  ),
  ...Object.entries({ status: PERIMETER, spec: `${PERIMETER}_dry_run` }).flatMap(([part, prefix]) => [
    row("ignored", PERIMETER, `${part}[0].resources`, [
      link(`${prefix}_resource`, "perimeter_name", field("resource"), BY_NAME),
    ]),
    ...["ingress", "egress"].map((direction) =>
      row(
        "ignored",
        PERIMETER,
        `${part}[0].${direction}_policies`,
        [link(`${prefix}_${direction}_policy`, "perimeter", policyOf(direction), BY_NAME)],
        { identity: [`${direction}_from`, `${direction}_to`] },
      ),
    ),
  ]),
];

export const GOOGLE_SINGLE_OWNERS: SingleOwner[] = Object.entries(IAM_TARGETS).flatMap(([name, target]) => [
  { type: `google_${name}_iam_policy`, key: target },
  { type: `google_${name}_iam_binding`, key: [...target, "role", CONDITION] },
]);
