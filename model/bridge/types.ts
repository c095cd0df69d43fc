const PREFIXES: Record<string, string> = { aws: "aws", azure: "azurerm", gcp: "google" };
const UNNAMED_MODULES = /^(?:aws:ec2|azure:(?:core|network|compute))$/;

export function snakeCase(name: string): string {
  return name.replace(/(?<=.)[A-Z]/g, "_$&").toLowerCase();
}

/** Terraform's name for a bridged type; undefined for any other. */
export function bridgedType(token: string): string | undefined {
  const [, provider, module, name] = /^(aws|azure|gcp):(\w+)\/\w+:(\w+)$/.exec(token) ?? [];
  if (!provider || !module || !name) return undefined;
  const parts = UNNAMED_MODULES.test(`${provider}:${module}`) ? [] : [module];
  return [PREFIXES[provider], ...parts, snakeCase(name.replace(/V2$/, ""))].join("_");
}
