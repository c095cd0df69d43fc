// What is known about attributes when no schema is at hand. Names are matched in snake case, so Pulumi's fit too.
import { isWithin, type Path, parsePattern } from "../path.ts";

/** Values that change by themselves, by a pattern of Terraform types. */
const VOLATILE: [type: RegExp, paths: string][] = [
  [/^aws_/, "latest_restorable_time earliest_restorable_time"],
  [/^aws_efs_file_system$/, "size_in_bytes"],
  [/^aws_iam_role$/, "role_last_used"],
  [/^aws_iam_user$/, "password_last_used"],
  [/^aws_lambda_(function|event_source_mapping)$/, "last_modified last_processing_result"],
  [/^aws_(default_)?subnet$/, "available_ip_address_count"],
  [/^aws_cloudfront_distribution$/, "in_progress_validation_batches last_modified_time"],
  [/^aws_ecs_(cluster|service)$/, "running_tasks_count pending_tasks_count"],
  [/^aws_secretsmanager_secret$/, "last_accessed_date"],
  [/^aws_backup_vault$/, "recovery_points"],
  [/^aws_wafv2_/, "lock_token"],
  [/^google_bigquery_(table|dataset)$/, "last_modified_time num_bytes num_long_term_bytes num_rows"],
  [/^google_sql_database_instance$/, "available_maintenance_versions settings[*].version"],
  [/^google_/, "update_time fingerprint label_fingerprint metadata_fingerprint tags_fingerprint"],
  [/^kubernetes[_:]/, "metadata[*].resource_version metadata[*].generation metadata.resource_version"],
  [/^kubernetes:/, "metadata.generation metadata.managed_fields status"],
  [/^azure-native:/, "system_data"],
];

/** Where an `etag` is the hash of a content, and so the only sign that the content has changed. */
const CONTENT_ETAG = /object|blob/i;

/** Lists whose order means nothing to any provider. Most lists are not among them: order can matter. */
const UNORDERED = new Set(
  `cidr_blocks ipv6_cidr_blocks prefix_list_ids security_groups security_group_ids vpc_security_group_ids subnet_ids
  subnets availability_zones route_table_ids managed_policy_arns policy_arns target_group_arns alarm_actions ok_actions
  members users groups roles ingress egress route routes security_rule security_rules source_ranges source_tags
  target_tags source_address_prefixes destination_address_prefixes source_port_ranges destination_port_ranges`.split(
    /\s+/,
  ),
);

/** Maps whose keys are the user's own: there, a key with an empty value is not the same as no key. */
const FREE_MAPS = /^(tags|tags_all|(\w+_)?labels|annotations|variables|app_settings|data|triggers|keepers)$/;

/** Switches that steer a provider and exist in no cloud. It fills them in after an import or its own upgrade. */
const PROVIDER_SWITCHES = new Set(
  `force_destroy force_delete force_detach_policies skip_destroy skip_final_snapshot revoke_rules_on_delete
  user_data_replace_on_change get_password_data apply_immediately retain_on_delete`.split(/\s+/),
);

/** Pairs of the labels that a resource declares, and those that it has with the provider's defaults. */
export const EFFECTIVE_LABELS = [
  ["tags", "tags_all"],
  ["tags", "tagsAll"],
  ["labels", "effective_labels"],
  ["labels", "effectiveLabels"],
] as const;

function snakeCase(step: string | number): string | number {
  return typeof step === "number" ? step : step.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

export function isInFreeMap(path: Path): boolean {
  return typeof path.at(-1) === "string" && FREE_MAPS.test(String(snakeCase(path.at(-2) ?? "")));
}

export function isProviderSwitch(path: Path): boolean {
  return path.length === 1 && PROVIDER_SWITCHES.has(String(snakeCase(path[0]!)));
}

export function isKnownUnordered(path: Path): boolean {
  return !isInFreeMap(path) && UNORDERED.has(String(snakeCase(path.at(-1) ?? "")));
}

export function volatilePaths(type: string): (path: Path) => boolean {
  const patterns = VOLATILE.flatMap(([types, paths]) => (types.test(type) ? paths.split(" ").map(parsePattern) : []));
  return (path) => {
    const steps = path.map(snakeCase);
    if (steps.at(-1) === "etag") return !CONTENT_ETAG.test(type) && !isInFreeMap(path);
    return patterns.some((pattern) => isWithin(steps, pattern));
  };
}
