import { cases } from "../../../test/built-in.ts";

const SSH = [{ protocol: "tcp", ports: ["22"] }];
const base = { network: "default", direction: "INGRESS", priority: 1000, source_ranges: ["0.0.0.0/0"] };
const allow = (more) => ({ "google_compute_firewall.a": { ...base, allow: SSH, ...more } });
const deny = (more) => ({
  "google_compute_firewall.d": { ...base, network: "projects/p/global/networks/default", deny: SSH, ...more },
});

cases("google/no-open-ssh", [
  ["the port", allow(), "fail"],
  ["every port", allow({ allow: [{ protocol: "tcp", ports: [] }] }), "fail"],
  ["a range beside it", allow({ allow: [{ protocol: "tcp", ports: ["23-100"] }] }), "pass"],
  ["the proxy's range", allow({ source_ranges: ["35.235.240.0/20"] }), "pass"],
  ["a disabled rule", allow({ disabled: true }), "pass"],
  ["a denial of equal priority", { ...allow(), ...deny() }, "pass"],
  ["a weaker denial", { ...allow(), ...deny({ priority: 2000 }) }, "fail"],
  ["a denial for some instances", { ...allow(), ...deny({ target_tags: ["db"] }) }, "fail"],
  ["a denial in another network", { ...allow(), ...deny({ network: "other" }) }, "fail"],
]);

cases("google/no-open-rdp", [
  ["every protocol", allow({ allow: [{ protocol: "all" }] }), "fail"],
  ["SSH", allow(), "pass"],
]);

const sql = (ipv4_enabled, value) => ({
  "google_sql_database_instance.d": {
    settings: [{ ip_configuration: [{ ipv4_enabled, authorized_networks: [{ value }] }] }],
  },
});
cases("google/no-open-database", [
  ["everyone", sql(true, "0.0.0.0/0"), "fail"],
  ["an office", sql(true, "203.0.113.0/24"), "pass"],
  ["no public address", sql(false, "0.0.0.0/0"), "pass"],
]);

const policy_data = JSON.stringify({ bindings: [{ role: "roles/owner", members: ["allAuthenticatedUsers"] }] });
cases("google/no-public-access", [
  [
    "a member",
    { "google_storage_bucket_iam_member.m": { role: "roles/storage.objectViewer", member: "allUsers" } },
    "fail",
  ],
  ["a policy", { "google_pubsub_topic_iam_policy.p": { policy_data } }, "fail"],
  ["a group", { "google_project_iam_binding.b": { role: "roles/viewer", members: ["group:a@example.com"] } }, "pass"],
]);

cases("google/no-basic-roles", [
  ["an editor", { "google_folder_iam_member.m": { role: "roles/editor", member: "user:a@example.com" } }, "fail"],
  ["a policy", { "google_project_iam_policy.p": { policy_data } }, "fail"],
  [
    "a binding that keeps the role empty",
    { "google_project_iam_binding.b": { role: "roles/editor", members: [] } },
    "pass",
  ],
]);
