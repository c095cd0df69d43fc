import { type Attributes, policy } from "../../policy.ts";

const CLOUDS = ["aws_*", "azurerm_*", "azure-native:*", "google_*"];

/** Azure writes `West Europe` and `westeurope`, and Google `EU` and `eu`. */
const spell = (region: string): string => region.toLowerCase().replaceAll(" ", "");

function regionOf(type: string, attributes: Attributes): string | undefined {
  // Providers before version 6 give most resources no region, but their ARNs have it.
  if (type.startsWith("aws_")) return attributes.region || attributes.arn?.split(":")[3];
  const place = attributes.location || attributes.region || (type.startsWith("google_") && attributes.zone);
  if (typeof place !== "string") return undefined;
  return place
    .split("/")
    .at(-1)!
    .replace(/(?<=\d)-[a-z]$/, "");
}

function isAllowed(region: string, pattern: string): boolean {
  return pattern.endsWith("*")
    ? spell(region).startsWith(spell(pattern.slice(0, -1)))
    : spell(region) === spell(pattern);
}

/** A resource's own tags, then those with the provider's defaults. Google's `tags` are something else. */
function tagMapsOf(type: string): string[] {
  return type.startsWith("google_") ? ["labels", "effective_labels"] : ["tags", "tags_all"];
}

export default [
  policy({
    name: "general/allowed-regions",
    description: "Every regional resource is in one of `regions`",
    types: CLOUDS,
    config: { regions: [] as string[] },
    check({ resource, config, fail, unknown }) {
      if (config.regions.length === 0) return unknown('set "regions", such as ["eu-*", "westeurope"]');
      const region = regionOf(resource.type, resource.attributes);
      if (region && spell(region) !== "global" && !config.regions.some((pattern) => isAllowed(region, pattern)))
        fail(`it is in ${region}`);
    },
  }),
  policy({
    name: "general/required-tags",
    description: "Every resource that takes tags or labels has a value for each of `tags`",
    severity: "low",
    types: CLOUDS,
    config: { tags: [] as string[] },
    check({ resource: { type, attributes }, config, fail, unknown }) {
      if (config.tags.length === 0) return unknown('set "tags", such as ["Owner"]');
      const maps = tagMapsOf(type).filter((name) => name in attributes);
      if (maps.length === 0) return;
      const missing = config.tags.filter((tag) => !maps.some((name) => attributes[name]?.[tag]));
      if (missing.length > 0) fail(`it lacks ${missing.join(", ")}`);
    },
  }),
];
