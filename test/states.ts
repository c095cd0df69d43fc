/**
 * A version 4 state, from attributes by address (`aws_vpc.main`, `data.aws_ami.base`, `aws_instance.app[0]`).
 * An attribute `$instance` holds the instance's other members, such as `sensitive_attributes`.
 */
export function stateOf(resources, { indent, ...header } = {}) {
  const blocks = new Map();
  for (const [address, { $instance, ...attributes }] of Object.entries(resources)) {
    const [, data, type, name, key] = /^(data\.)?(\w+)\.([\w-]+)(?:\[(.+)\])?$/.exec(address);
    const id = `${data}${type}.${name}`;
    const provider = `provider["registry.terraform.io/hashicorp/${type.split("_")[0]}"]`;
    if (!blocks.has(id)) blocks.set(id, { mode: data ? "data" : "managed", type, name, provider, instances: [] });
    blocks.get(id).instances.push({ index_key: key && JSON.parse(key), schema_version: 0, attributes, ...$instance });
  }
  const state = { version: 4, terraform_version: "1.11.5", serial: 1, lineage: "test", outputs: {}, ...header };
  return `${JSON.stringify({ ...state, resources: [...blocks.values()] }, null, indent)}\n`;
}

/** The `$instance` that marks top-level attributes as sensitive. */
export const marking = (...names) => ({ sensitive_attributes: names.map((value) => [{ type: "get_attr", value }]) });
