import { cidrContains } from "../../helpers/cidr.ts";
import { type Attributes, type Context, type Policy, policy, type Resource } from "../../policy.ts";
import { includesPort, isInternet, listOf, RDP, SSH } from "../exposure.ts";

const NATIVE = "azure-native:network:";

/** The two providers' names for one thing. */
const SPELLINGS = [
  {
    group: "azurerm_network_security_group",
    rule: "azurerm_network_security_rule",
    rules: "security_rule",
    pointer: "network_security_group_name",
    sources: ["source_address_prefix", "source_address_prefixes"],
    ports: ["destination_port_range", "destination_port_ranges"],
    destination: "destination_address_prefix",
  },
  {
    group: `${NATIVE}NetworkSecurityGroup`,
    rule: `${NATIVE}SecurityRule`,
    rules: "securityRules",
    pointer: "networkSecurityGroupName",
    sources: ["sourceAddressPrefix", "sourceAddressPrefixes"],
    ports: ["destinationPortRange", "destinationPortRanges"],
    destination: "destinationAddressPrefix",
  },
];
type Spelling = (typeof SPELLINGS)[number];

const is = (text: string, ...options: string[]): boolean => options.includes(String(text).toLowerCase());

const valuesOf = (rule: Attributes, names: string[]): string[] => names.flatMap((name) => listOf(rule[name]));
const isAnywhere = (source: string): boolean => is(source, "*", "internet", "any", "0.0.0.0");

function internetSources(rule: Attributes, { sources }: Spelling): string[] {
  return valuesOf(rule, sources).filter((source) => isAnywhere(source) || isInternet(source));
}

/** A denial of IPv6, or of half the internet, leaves the rest open. */
function covers(denied: string, allowed: string): boolean {
  return isAnywhere(denied) || cidrContains(denied, isAnywhere(allowed) ? "0.0.0.0/0" : allowed);
}

function matches(rule: Attributes, spelling: Spelling, port: number): boolean {
  return (
    is(rule.direction, "inbound") &&
    is(rule.protocol, "tcp", "*") &&
    valuesOf(rule, spelling.ports).some((range) => includesPort(range, port)) &&
    internetSources(rule, spelling).length > 0
  );
}

/** A rule answers for itself only when its group is not in the stack. */
function rulesOf(
  { resource, graph }: Context<unknown>,
  spelling: Spelling,
): { value: Attributes; resource?: Resource | undefined }[] {
  if (resource.type === spelling.group) return graph.children(resource, spelling.rules);
  const groups = graph.where(spelling.group, "name", resource.attributes[spelling.pointer] ?? "");
  const hasIt = (group: Resource): boolean =>
    graph.children(group, spelling.rules).some((rule) => rule.resource?.address === resource.address);
  return groups.some(hasIt) ? [] : [{ value: resource.attributes }];
}

function closedPorts(name: string, what: string, ports: number[]): Policy<{ ports: number[] }> {
  return policy({
    name,
    description: `No network security group admits ${what} from the whole internet, once priorities are applied`,
    severity: "high",
    types: SPELLINGS.flatMap(({ group, rule }) => [group, rule]),
    config: { ports },
    check(context) {
      const { resource, config, maybe, fail } = context;
      const spelling = SPELLINGS.find(({ group, rule }) => resource.type === group || resource.type === rule)!;
      const rules = rulesOf(context, spelling);
      for (const port of config.ports) {
        const matching = rules.filter((rule) => maybe(() => matches(rule.value, spelling, port)));
        const denials = matching.filter(({ value }) => is(value.access, "deny") && value[spelling.destination] === "*");
        for (const { value, resource } of matching) {
          const denied = denials
            .filter((denial) => denial.value.priority < value.priority)
            .flatMap((denial) => internetSources(denial.value, spelling));
          const isOverruled = internetSources(value, spelling).every((source) =>
            denied.some((range) => covers(range, source)),
          );
          if (is(value.access, "allow") && !isOverruled)
            fail(`rule ${value.name} opens tcp/${port} to the internet`, [resource]);
        }
      }
    },
  });
}

export default [
  closedPorts("azure/no-open-ssh", "SSH", [SSH]),
  closedPorts("azure/no-open-rdp", "Remote Desktop", [RDP]),
  policy({
    name: "azure/no-open-database-firewall",
    description: "No database's firewall admits the whole internet, or every customer of Azure",
    severity: "high",
    types: ["mssql", "postgresql_flexible_server", "mysql_flexible_server", "synapse", "redis"].map(
      (kind) => `azurerm_${kind}_firewall_rule`,
    ),
    check({ resource: { attributes }, fail }) {
      const [first, last] = [
        attributes.start_ip_address ?? attributes.start_ip,
        attributes.end_ip_address ?? attributes.end_ip,
      ];
      if (first === "0.0.0.0" && last === "0.0.0.0") fail("it admits every customer of Azure");
      else if (Number.parseInt(last, 10) - Number.parseInt(first, 10) >= 127) fail(`it admits ${first} to ${last}`);
    },
  }),
];
