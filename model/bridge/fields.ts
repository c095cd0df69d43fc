import { isObject, type Value } from "../value.ts";
import { snakeCase } from "./types.ts";

/** What Terraform has for one of Pulumi's properties. */
export interface Field {
  name: string;
  /** Terraform has a list of at most one block, which Pulumi flattens to an object. */
  single: boolean;
  /** Names the block that it holds. Missing for a map, whose keys are the user's. */
  scope: string | undefined;
}

const MAP = /(?:^|_)(?:tags|tags_all|labels|annotations|metadata|variables|parameters|app_settings|triggers|keepers)$/;
const BLOCK_LISTS = /^(?:routes|security_rules|subnets|inline_policies|ebs_block_devices|access_policies|rules)$/;

export function fieldOf(scope: string, property: string, value: Value | undefined): Field {
  const name = snakeCase(property);
  if (Array.isArray(value) && (isObject(value[0]) || (value.length === 0 && BLOCK_LISTS.test(name)))) {
    return { name: name.replace(/ies$/, "y").replace(/(?<!s)s$/, ""), single: false, scope };
  }
  return MAP.test(name) ? { name, single: false, scope: undefined } : { name, single: true, scope };
}
