// The regular part of the renaming. The tables in names.json hold only what departs from it.

export function snakeCase(name: string): string {
  return name.replace(/(?<=.)[A-Z]/g, "_$&").toLowerCase();
}

/** `aws_ec2_transit_gateway_` and `RouteTable` give `aws_ec2_transit_gateway_route_table`. */
export function typeName(prefix: string, name: string): string {
  return prefix + snakeCase(name.replace(/(?<=[A-Z])[A-Z]+(?![a-z])/g, (acronym) => acronym.toLowerCase()));
}

/**
 * One provider's table. An entry of `fields` reads `routes`, or `aws_autoscaling_group.tags` where it holds in one
 * block only. Its value is Terraform's name, which is empty if it is regular, and then for an object `=map` (its keys
 * are the user's) or `=object` (Terraform does not put it in a list of one).
 */
export interface Names {
  /** The prefix of each module's types. */
  modules: Record<string, string>;
  /** By `module:Name`. */
  types: Record<string, string>;
  fields: Record<string, string>;
}
