import { compareVersions, isVersion } from "../../helpers/version.ts";
import { policy } from "../../policy.ts";

const VERSIONS: Record<string, string> = {
  aws_db_instance: "engine_version",
  aws_rds_cluster: "engine_version",
  aws_elasticache_cluster: "engine_version",
  aws_elasticache_replication_group: "engine_version",
  aws_eks_cluster: "version",
  aws_eks_node_group: "version",
  aws_eks_addon: "addon_version",
  azurerm_kubernetes_cluster: "kubernetes_version",
  azurerm_postgresql_flexible_server: "version",
  google_container_cluster: "master_version",
  google_container_node_pool: "version",
  helm_release: "version",
};

const STATEFUL = [
  "aws_db_instance",
  "aws_rds_cluster",
  "aws_docdb_cluster",
  "aws_neptune_cluster",
  "aws_redshift_cluster",
  "aws_dynamodb_table",
  "aws_s3_bucket",
  "aws_ebs_volume",
  "aws_efs_file_system",
  "aws_kms_key",
  "azurerm_storage_account",
  "azurerm_managed_disk",
  "azurerm_mssql_database",
  "azurerm_postgresql_flexible_server",
  "azurerm_mysql_flexible_server",
  "azurerm_cosmosdb_account",
  "azurerm_key_vault",
  "google_storage_bucket",
  "google_compute_disk",
  "google_sql_database_instance",
  "google_bigquery_dataset",
  "google_spanner_database",
  "google_kms_crypto_key",
];

/** The attribute that changes when each is rotated. A version is used where the value can be kept out of the state. */
const SECRETS: Record<string, string> = {
  aws_iam_access_key: "id",
  aws_secretsmanager_secret_version: "version_id",
  aws_ssm_parameter: "version",
  azurerm_key_vault_secret: "version",
  google_service_account_key: "id",
  google_secret_manager_secret_version: "id",
  random_password: "result",
  tls_private_key: "id",
};

const DAY = 86_400_000;

/** `1.29` asks for the newest 1.29.x, so it is no step back from `1.29.4`. Aurora puts its name in the middle. */
function wentBack(before: unknown, now: unknown): boolean {
  const [from, to] = [before, now].map((version) => String(version).replace(".mysql_aurora", "")) as [string, string];
  return isVersion(from) && isVersion(to) && !from.startsWith(`${to}.`) && compareVersions(to, from) < 0;
}

export default [
  policy({
    name: "general/version-never-decreases",
    description: "The version of a database engine, cluster or chart never goes down",
    types: Object.keys(VERSIONS),
    check({ resource, previous, fail }) {
      if (!previous) return;
      const [before, now] = [previous, resource].map(({ attributes }) => attributes[VERSIONS[resource.type]!]);
      if (wentBack(before, now)) fail(`${VERSIONS[resource.type]} went from ${before} back to ${now}`);
    },
  }),
  policy({
    name: "general/keep-stateful-resources",
    description: "No database, bucket, disk or key is deleted or replaced",
    severity: "critical",
    types: STATEFUL,
    removed: true,
    check({ action, fail }) {
      if (action === "delete" || action === "replace") fail(`it is ${action}d, and what it holds is lost`);
    },
  }),
  policy({
    name: "general/secrets-rotated",
    description: "No password, key or secret is older than `days`",
    types: Object.keys(SECRETS),
    config: { days: 90 },
    check({ resource, graph, time, config, fail }) {
      if (resource.type === "aws_ssm_parameter" && resource.attributes.type !== "SecureString") return;
      const age = time - graph.lastChanged(resource, SECRETS[resource.type]!);
      if (age > config.days * DAY) fail(`it has not changed for more than ${config.days} days`);
    },
  }),
];
