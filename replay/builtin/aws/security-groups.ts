import { type Attributes, type Context, type Policy, policy, type Resource } from "../../policy.ts";
import { DATABASE_PORTS, isInternet, listOf, RDP, SSH } from "../exposure.ts";

const GROUPS = ["aws_security_group", "aws_default_security_group"];
const RULES = ["aws_vpc_security_group_ingress_rule", "aws_security_group_rule"];
const CARRY_TCP = ["tcp", "6"];
const CARRY_ALL = ["-1", "all"];

type Ports = Context<{ ports: number[] }>;

function closedPorts(name: string, what: string, ports: number[]): Policy<{ ports: number[] }> {
  return policy({
    name,
    description: `No security group admits ${what} from the whole internet`,
    severity: "high",
    types: [...GROUPS, ...RULES],
    config: { ports },
    check(context) {
      const { resource, graph } = context;
      if (!GROUPS.includes(resource.type)) return checkStrayRule(context);
      for (const rule of graph.children(resource, "ingress")) {
        context.maybe(() => {
          const opening = openingOf(context, rule.value);
          if (opening) context.fail(opening, [rule.resource]);
        });
      }
    },
  });
}

/** A rule answers for itself only when its group is not in the stack, or may not be. */
function checkStrayRule(context: Ports): void {
  const { resource, graph, maybe, fail } = context;
  if (resource.type === "aws_security_group_rule" && resource.attributes.type !== "ingress") return;
  const opening = openingOf(context, asInline(resource));
  if (!opening) return;
  const isManaged = (type: string): boolean =>
    graph.where(type, "id", resource.attributes.security_group_id).length > 0;
  if (!maybe(() => GROUPS.some(isManaged))) fail(opening);
}

function asInline({ type, attributes: rule }: Resource): Attributes {
  if (type === "aws_security_group_rule") return rule;
  // Getters, so that an unknown source matters only if the port does.
  return {
    protocol: rule.ip_protocol,
    from_port: rule.from_port,
    to_port: rule.to_port,
    get cidr_blocks() {
      return rule.cidr_ipv4;
    },
    get ipv6_cidr_blocks() {
      return rule.cidr_ipv6;
    },
  };
}

function openingOf({ config }: Ports, rule: Attributes): string | undefined {
  const protocol = String(rule.protocol).toLowerCase();
  const all = CARRY_ALL.includes(protocol);
  if (!all && !CARRY_TCP.includes(protocol)) return undefined;
  const ports = config.ports.filter((port) => all || (rule.from_port <= port && port <= rule.to_port));
  if (ports.length === 0) return undefined;
  const source = listOf(rule.cidr_blocks).find(isInternet) ?? listOf(rule.ipv6_cidr_blocks).find(isInternet);
  return source && `tcp/${ports.join(",")} is open to ${source}`;
}

export default [
  closedPorts("aws/no-open-ssh", "SSH", [SSH]),
  closedPorts("aws/no-open-rdp", "Remote Desktop", [RDP]),
  closedPorts("aws/no-open-database-ports", "a database's port", DATABASE_PORTS),
];
