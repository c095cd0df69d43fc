// What counts as a secret when no file or schema marks it.

const SECRET_NAME =
  /(?:^|_)(?:pass(?:words?|wd|phrase)?|pwd|secret|token|credentials?|apikey|connection_strings?|client_key_data|secret_(?:string|binary|data|value|key_base)|password_(?:data|hash|wo)|private_key_(?:pem|pem_pkcs8|openssh|data)|(?:api|access|secret|private|account|master|primary|secondary|shared|preshared|license|signing|auth|client|encryption|readonly)_key)$|password$/;
const HARMLESS_NAME =
  /(?:^|_)(?:client|creation|idempotency|next|page|change)_token$|(?:^|_)(?:proxy_pass|(?:existing|image_pull)_secret)$/;
const SETTING =
  /^(?:true|false|none|null|enabled|disabled|optional|required|allow|deny|include|omit|yes|no|seconds|minutes|hours|days)$/i;

/** Attributes that providers call sensitive. Tools before 1.8 did not mark them in the state. */
export const WELL_KNOWN: Readonly<Record<string, readonly string[]>> = {
  aws_ssm_parameter: ["value"],
  aws_ssm_parameters_by_path: ["values"],
  aws_iam_access_key: ["ses_smtp_password_v4"],
  aws_kms_ciphertext: ["plaintext"],
  aws_kms_secrets: ["plaintext"],
  aws_api_gateway_api_key: ["value"],
  aws_appsync_api_key: ["key"],
  aws_vpn_connection: ["customer_gateway_configuration"],
  azurerm_key_vault_secret: ["value"],
  azurerm_kubernetes_cluster: ["kube_config", "kube_config_raw", "kube_admin_config", "kube_admin_config_raw"],
  azurerm_application_insights: ["instrumentation_key"],
  azurerm_storage_account_sas: ["sas"],
  azuread_application_password: ["value"],
  azuread_service_principal_password: ["value"],
  google_kms_secret: ["plaintext"],
  google_apikeys_key: ["key_string"],
  github_actions_secret: ["plaintext_value"],
  github_actions_environment_secret: ["plaintext_value"],
  github_actions_organization_secret: ["plaintext_value"],
  helm_release: ["set_sensitive"],
  kubernetes_secret: ["data", "binary_data"],
  kubernetes_secret_v1: ["data", "binary_data"],
  local_file: ["sensitive_content"],
  local_sensitive_file: ["content", "content_base64"],
  random_bytes: ["base64", "hex"],
  random_password: ["result", "bcrypt_hash"],
  vault_generic_secret: ["data", "data_json"],
  vault_kv_secret: ["data", "data_json"],
  vault_kv_secret_v2: ["data", "data_json"],
};

const verdicts = new Map<string, boolean>();

/** `password`, `DB_PASSWORD` and `clientSecret` say so; `http_tokens` and `secret_arn` do not. */
export function isSecretName(name: string): boolean {
  let verdict = verdicts.get(name);
  if (verdict === undefined) {
    const words = name
      .slice(-80)
      .replace(/([a-z\d])([A-Z])/g, "$1_$2")
      .replace(/([A-Z])([A-Z][a-z])/g, "$1_$2")
      .replace(/[^a-z\d]/gi, "_")
      .toLowerCase();
    verdict = SECRET_NAME.test(words) && !HARMLESS_NAME.test(words);
    if (verdicts.size > 50_000) verdicts.clear();
    verdicts.set(name, verdict);
  }
  return verdict;
}

/** Whether text under a secret's name is the secret itself, rather than a setting or a pointer to where it is kept. */
export function isSecretText(text: string): boolean {
  return text !== "" && !SETTING.test(text) && !IDENTIFIER.test(text) && !POINTER.test(text);
}

const EMBEDDED_HINT = /PRIVATE KEY|:\/\/|[=\n]|Bearer |^(?:gh|gl|xox|[sr]k_)|: /;
/** Repeats with a least count need a greatest too: without one, a text of megabytes overflows the engine's stack. */
const EMBEDDED = [
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----\s*([^-]*)/g,
  /:\/\/[^\s:/@]{0,200}:([^\s/@$]{1,500})@/g,
  /(?:password|passwd|secret|token|api_?key|account_?key|access_?key|secret_key)=["']?([^\s"'&;$`<{(]{6,4096})/gi,
  /[?&]sig=([\w%+/=]{20,200})/g,
  /\bBearer ([\w.~+/=-]{16,4096})/g,
  /\/\/hooks\.slack\.com\/services\/\w{1,20}\/\w{1,20}\/(\w{16,100})/g,
  /\b((?:gh[opsu]_|github_pat_|glpat-|xox[abp]-|[sr]k_live_)[\w-]{20,255})/g,
];
/** A line of YAML or INI, as in Helm's values, a ConfigMap or cloud-init. Templates and code hold no secret there. */
const SETTING_LINE =
  /^[ \t-]{0,80}([\w.-]{1,80})(?:: | = ) {0,40}(?:"([^"\n]{6,4096})"|'([^'\n]{6,4096})'|([^\s"'$<{[*&/][^\s"'()[]{5,4096}))(?: +#.*|[ \t]*)$/gm;

/** Secrets that show by their form: a PEM private key, a service's token, a password in a URL or in a setting. */
export function embeddedSecrets(text: string): string[] {
  if (text.length < 12 || !EMBEDDED_HINT.test(text)) return [];
  // Nearly every text has none, and searching costs far less than setting up an iteration.
  const matches = (form: RegExp): RegExpExecArray[] => (text.search(form) < 0 ? [] : [...text.matchAll(form)]);
  const found = EMBEDDED.flatMap(matches).map((match) => match[1]!.trim());
  for (const [, name, doubleQuoted, singleQuoted, bare] of matches(SETTING_LINE)) {
    // In such files, a bare `secret` nearly always names one that is kept elsewhere.
    if (name !== "secret" && isSecretName(name!)) found.push((doubleQuoted ?? singleQuoted ?? bare)!);
  }
  return found.filter(isSecretText);
}

export const MIN_CREDENTIAL_LENGTH = 8;

const IDENTIFIER =
  /^(?:arn:[a-z-]+:\S+|(?:us|eu|ap|sa|ca|me|af|il|cn|mx)(?:-gov)?-(?:north|south|east|west|central){1,2}-\d[a-z]?|[a-z]+-(?:north|south|east|west|central){1,2}\d{1,2}(?:-[a-z])?|(?:i|vpc|subnet|sg|sgr|ami|rtb|igw|nat|eni|vol|snap|acl|tgw|vpce|lt|eipalloc)-[\da-f]{8,17}|\/subscriptions\/\S+|projects\/[\w-]+\/[\w/.-]+)$/;
const POINTER =
  /^(?:alias\/[\w/-]+|@Microsoft\.KeyVault\(.*\)|https:\/\/[\w-]+\.vault\.azure\.net\/\S+|\$\{[\w.]+\}|\$\(\w+\)|\{\{.*\}\})$/;
/** What is kept beside a credential, and is a part of many other names. */
const PUBLIC_NAME =
  /(?:^|[^a-z])(?:user(?:_?name)?|host(?:_?name)?|database|(?:db|database|bucket|cluster|app|service|queue|table)[_-]?name|namespace|env|environment|stage|project|bucket|cluster)$/i;
const LOWER_CASE_NAME = /^[a-z][a-z\d_.-]*$/;
const ORDINARY =
  /^(?:[A-Za-z][a-z]{0,14}|\d{12}|v?\d+(?:\.\d+){1,3}(?:[-+/][\w.]{1,12})?|(?:[a-z\d-]+\.)+[a-z\d]*[a-z]|https?:\/\/[a-z\d.-]+(?::\d+)?\/?)$/;

/**
 * Whether a hidden value should be hidden wherever else it appears. Providers mark whole attributes, so a marked value
 * is often an ordinary word, version, address or host name. Under a name such as `password` nothing is ordinary.
 */
export function couldBeCredential(text: string, name: string): boolean {
  if (text.length < MIN_CREDENTIAL_LENGTH || !isSecretText(text)) return false;
  if (text.length > 253 || isSecretName(name)) return true;
  return !ORDINARY.test(text) && !(PUBLIC_NAME.test(name) && LOWER_CASE_NAME.test(text));
}
